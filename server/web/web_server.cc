#include "server/web/web_server.h"

#include <httplib.h>

#include <atomic>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/clock.h"
#include "base/mutex.h"
#include "base/status.h"
#include "server/rpc/acceptor.h"
#include "server/web/assets.h"
#include "server/web/bounded_server.h"
#include "server/web/metrics.h"
#include "server/web/page_data.h"

namespace jobtracker {
namespace {

using httplib::Request;
using httplib::Response;

constexpr size_t kWebThreads = 32;
// The page's data can be slow to read, so some threads are kept from it, for
// the health check and the metrics.
constexpr int kMaxDataRequests = 24;
// With those that wait for a thread.
constexpr int kMaxWebConnections = 256;
// Fewer than gRPC spares, so that the health check answers while callers are
// turned away there.
constexpr int kDescriptorsSparedByWeb = 8;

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
    acceptor_.reset();
    is_stopping_ = true;
    threads_.shutdown();
  }

  absl::Status Listen(const TlsIdentity& tls, const HostPort& address) {
    server_ = std::make_unique<BoundedServer>(IsLoopback(address.host) ? nullptr
                                                                       : &tls);
    Configure();
    Route();
    auto acceptor = Acceptor::Listen(address);
    if (!acceptor.ok()) {
      return absl::UnavailableError(absl::StrCat(
          "cannot serve the web page on ", address.host, ":", address.port,
          ": the port is in use, or the address is not this machine's; choose "
          "another with --http"));
    }
    acceptor_ = *std::move(acceptor);
    acceptor_->Start(kDescriptorsSparedByWeb,
                     [this](int connection) { Enqueue(UniqueFd(connection)); });
    return absl::OkStatus();
  }

  int port() const override { return acceptor_->port(); }

 private:
  void Enqueue(UniqueFd connection) {
    if (connections_ >= kMaxWebConnections) return;
    ++connections_;
    // The pool copies its tasks.
    threads_.enqueue(
        [this, shared = std::make_shared<UniqueFd>(std::move(connection))] {
          if (!is_stopping_) server_->Serve(*shared);
          shared->Close();
          --connections_;
        });
  }

  void Configure() {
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
      const MutexLock lock(scrape_mutex_);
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

  absl::StatusOr<Json> Fetch(const Request& request, DataSource source) {
    const std::optional<Caller> caller = backend_.credentials.CheckPass(
        absl::StripPrefix(request.get_header_value("Authorization"), "Bearer "),
        Now());
    if (!caller)
      return absl::UnauthenticatedError(
          "To sign in, open the link that `jobtracker cluster web` prints.");
    const absl::Cleanup count_out = [this] { --data_requests_; };
    if (++data_requests_ > kMaxDataRequests) {
      return absl::UnavailableError("The tracker is busy with other pages.");
    }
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
  std::unique_ptr<BoundedServer> server_;
  // Scrapes need no credentials, so they take turns at the tracker's thread.
  Mutex scrape_mutex_;
  std::atomic<int> connections_ = 0;
  std::atomic<int> data_requests_ = 0;
  std::atomic<bool> is_stopping_ = false;
  httplib::ThreadPool threads_{kWebThreads};
  std::unique_ptr<Acceptor> acceptor_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<WebServer>> WebServer::Start(
    const Backend& backend, const TlsIdentity& tls, const HostPort& address) {
  auto server = std::make_unique<HttplibServer>(backend);
  RETURN_IF_ERROR(server->Listen(tls, address));
  return server;
}

}  // namespace jobtracker
