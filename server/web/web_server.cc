#include "server/web/web_server.h"

#include <httplib.h>

#include <atomic>
#include <mutex>
#include <string>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/status.h"
#include "server/web/assets.h"
#include "server/web/bounded_server.h"
#include "server/web/metrics.h"
#include "server/web/page_data.h"

namespace jobtracker {
namespace {

using httplib::Request;
using httplib::Response;

constexpr size_t kWebThreads = 16;

int HttpStatusOf(const absl::Status& status) {
  if (status.ok()) return 200;
  if (absl::IsInvalidArgument(status)) return 400;
  if (absl::IsUnauthenticated(status)) return 401;
  if (absl::IsPermissionDenied(status)) return 403;
  return absl::IsNotFound(status) ? 404 : 503;
}

void SendAsset(const std::string& name, Response& response) {
  const absl::string_view content = FindAsset(name);
  response.status = content.empty() ? 404 : 200;
  response.set_content(std::string(content),
                       name.ends_with(".js")    ? "text/javascript"
                       : name.ends_with(".css") ? "text/css"
                                                : "text/html");
}

class HttplibServer final : public WebServer {
 public:
  explicit HttplibServer(const Backend& backend) : backend_(backend) {}

  ~HttplibServer() override {
    if (!thread_.joinable()) return;
    // Before it runs, it takes no notice.
    while (!server_->is_running() && !has_ended_) std::this_thread::yield();
    server_->stop();
    thread_.join();
  }

  absl::Status Listen(const TlsIdentity& tls, const HostPort& address) {
    server_ = std::make_unique<BoundedServer>(IsLoopback(address.host) ? nullptr
                                                                       : &tls);
    Configure();
    Route();
    const std::string host(
        absl::StripSuffix(absl::StripPrefix(address.host, "["), "]"));
    port_ = address.port == 0 ? server_->bind_to_any_port(host)
            : server_->bind_to_port(host, address.port) ? address.port
                                                        : -1;
    if (port_ < 0) {
      return absl::UnavailableError(absl::StrCat(
          "cannot serve the web page on ", address.host, ":", address.port,
          ": the port is in use, or the address is not this machine's; choose "
          "another with --http"));
    }
    thread_ = std::thread([this] {
      if (!server_->listen_after_bind())
        LogError(
            "the HTTP port has failed; restart the tracker to have it back");
      has_ended_ = true;
    });
    return absl::OkStatus();
  }

  int port() const override { return port_; }

 private:
  void Configure() {
    server_->new_task_queue = [] {
      return new httplib::ThreadPool(kWebThreads);
    };
    // The default would let a second tracker share the port.
    server_->set_socket_options([](int socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    });
    server_->set_default_headers(
        {{"Content-Security-Policy",
          "default-src 'self'; img-src data:; frame-ancestors 'none'"},
         {"X-Content-Type-Options", "nosniff"},
         {"Cache-Control", "no-store"}});
    // This comes before any body is read.
    server_->set_pre_routing_handler([](const Request& request,
                                        Response& response) {
      using enum httplib::Server::HandlerResponse;
      const bool reads = request.method == "GET" || request.method == "HEAD";
      if (reads && request.ranges.empty()) return Unhandled;
      response.status = reads ? 416 : 405;
      return Handled;
    });
  }

  void Route() {
    server_->Get("/", [](const Request&, Response& response) {
      SendAsset("index.html", response);
    });
    server_->Get(R"(/page/(\w{1,20}\.(js|css)))",
                 [](const Request& request, Response& response) {
                   SendAsset(request.matches[1], response);
                 });
    server_->Get("/healthz", [this](const Request&, Response& response) {
      CheckHealth(response);
    });
    server_->Get("/metrics", [this](const Request&, Response& response) {
      const std::lock_guard lock(scrape_mutex_);
      response.set_content(CollectMetrics(backend_.leadership),
                           "text/plain; version=0.0.4");
    });
    AddData("/page/overview",
            [](TrackerLoop& loop, JobQueries& jobs, const std::string&) {
              return OverviewData(loop, jobs);
            });
    AddData("/page/job",
            [](TrackerLoop&, JobQueries& jobs, const std::string& id) {
              return JobData(jobs, id);
            });
    AddData("/page/log",
            [](TrackerLoop&, JobQueries& jobs, const std::string& id) {
              return LogData(jobs, id);
            });
  }

  using DataSource = absl::StatusOr<Json> (*)(TrackerLoop&, JobQueries&,
                                              const std::string& id);

  void AddData(const std::string& route, DataSource source) {
    server_->Get(
        route, [this, source](const Request& request, Response& response) {
          const absl::StatusOr<Json> data = Fetch(request, source);
          response.status = HttpStatusOf(data.status());
          // httplib would compress application/json with Brotli, which takes
          // seconds.
          response.set_content(
              ToText(data.value_or(
                  Json{{"error", std::string(data.status().message())}})),
              "application/json; charset=utf-8");
        });
  }

  absl::StatusOr<Json> Fetch(const Request& request, DataSource source) const {
    const std::optional<Caller> caller = backend_.credentials.CheckPass(
        absl::StripPrefix(request.get_header_value("Authorization"), "Bearer "),
        Now());
    if (!caller)
      return absl::UnauthenticatedError(
          "To sign in, open the link that `jobtracker cluster web` prints.");
    ASSIGN_OR_RETURN(const auto loop, backend_.leadership.Leader());
    JobQueries jobs(*loop, backend_.store, backend_.history, *caller);
    return source(*loop, jobs, request.get_param_value("id"));
  }

  // Anyone may ask, so it gives no reason.
  void CheckHealth(Response& response) const {
    const auto loop = backend_.leadership.Leader();
    const bool is_well = loop.ok() ? (*loop)
                                         ->Ask<bool>([](Tracker& tracker) {
                                           return tracker.store_status().ok();
                                         })
                                         .value_or(false)
                                   : backend_.store.is_shared() &&
                                         backend_.leadership.ReachesStore();
    response.status = is_well ? 200 : 503;
    response.set_content(!is_well    ? "not ready\n"
                         : loop.ok() ? "ok: leader\n"
                                     : "ok: standby\n",
                         "text/plain");
  }

  const Backend backend_;
  std::unique_ptr<httplib::Server> server_;
  int port_ = 0;
  // Scrapes need no credentials, so they take turns at the tracker's thread.
  std::mutex scrape_mutex_;
  std::atomic<bool> has_ended_ = false;
  std::thread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<WebServer>> WebServer::Start(
    const Backend& backend, const TlsIdentity& tls, const HostPort& address) {
  auto server = std::make_unique<HttplibServer>(backend);
  RETURN_IF_ERROR(server->Listen(tls, address));
  return server;
}

}  // namespace jobtracker
