#include "server/web/web_server.h"

#include <atomic>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/clock.h"
#include "base/mutex.h"
#include "base/status.h"
#include "proto/text/message_json.h"
#include "server/web/assets.h"
#include "server/web/http_server.h"
#include "server/web/metrics.h"
#include "server/web/page_data.h"

namespace jobtracker {
namespace {

// The page's data can be slow to read, so some threads stay free for the health
// check and the metrics.
constexpr int kMaxDataRequests = HttpServer::kThreads - 8;

int HttpStatusOf(const absl::Status& status) {
  if (status.ok()) return 200;
  if (absl::IsInvalidArgument(status)) return 400;
  if (absl::IsUnauthenticated(status)) return 401;
  if (absl::IsPermissionDenied(status)) return 403;
  return absl::IsNotFound(status) ? 404 : 503;
}

HttpServer::Response ServeAsset(absl::string_view name,
                                const char* content_type) {
  const absl::string_view content = FindAsset(name);
  return {content.empty() ? 404 : 200, content_type, std::string(content)};
}

class TrackerWebServer final : public WebServer {
 public:
  explicit TrackerWebServer(const Backend& backend) : backend_(backend) {}

  absl::Status Listen(const TlsIdentity& tls, const HostPort& address) {
    auto server = HttpServer::Start(
        address, IsLoopback(address.host) ? nullptr : &tls,
        [this](const Request& request) { return Route(request); });
    if (!server.ok()) {
      return absl::UnavailableError(absl::StrCat(
          "cannot serve the web page on ", address.host, ":", address.port,
          ": the port is in use, or the address is not this machine's; choose "
          "another with --http"));
    }
    server_ = *std::move(server);
    return absl::OkStatus();
  }

  int port() const override { return server_->port(); }

 private:
  using Request = HttpServer::Request;
  using Response = HttpServer::Response;
  using DataSource = absl::StatusOr<Json> (*)(const PageRequest&);

  Response Route(const Request& request) {
    absl::string_view path = request.path;
    if (path == "/") return ServeAsset("index.html", "text/html");
    if (path == "/healthz") return CheckHealth();
    if (path == "/metrics") return ServeMetrics();
    if (!absl::ConsumePrefix(&path, "/page/")) return {404};
    if (absl::EndsWith(path, ".js")) return ServeAsset(path, "text/javascript");
    if (absl::EndsWith(path, ".css")) return ServeAsset(path, "text/css");
    if (path == "overview") return ServeData(request, OverviewData);
    if (path == "search") return ServeData(request, SearchData);
    if (path == "job") return ServeData(request, JobData);
    if (path == "log") return ServeData(request, LogData);
    return {404};
  }

  Response ServeMetrics() {
    const MutexLock lock(scrape_mutex_);
    return {200, "text/plain; version=0.0.4",
            CollectMetrics(backend_.leadership)};
  }

  Response ServeData(const Request& request, DataSource source) {
    const absl::StatusOr<Json> data = Fetch(request, source);
    return {HttpStatusOf(data.status()), "application/json; charset=utf-8",
            ToText(data.value_or(
                Json{{"error", std::string(data.status().message())}}))};
  }

  absl::StatusOr<Json> Fetch(const Request& request, DataSource source) {
    const std::optional<Caller> caller = backend_.credentials.CheckPass(
        absl::StripPrefix(request.authorization, "Bearer "), Now());
    if (!caller) {
      return absl::UnauthenticatedError(
          "To sign in, open the link that `jobtracker cluster web` prints.");
    }
    const absl::Cleanup decrement = [this] { --data_requests_; };
    if (++data_requests_ > kMaxDataRequests) {
      return absl::UnavailableError("The tracker is busy with other pages.");
    }
    ASSIGN_OR_RETURN(const auto loop, backend_.leadership.Leader());
    JobQueries jobs(*loop, backend_.store, backend_.history, *caller);
    JobLists lists(*loop, backend_.store, *caller);
    ASSIGN_OR_RETURN(Json data, source({*loop, jobs, lists, request.query}));
    data["now"] = ToMillis(Now());
    data["caller"] = ToJson(*caller);
    return data;
  }

  // Needs no credentials, so it does not say what is wrong.
  Response CheckHealth() const {
    const auto loop = backend_.leadership.Leader();
    const bool is_healthy =
        loop.ok()
            ? (*loop)
                  ->Ask<bool>([](Tracker& tracker) {
                    return tracker.store_status().ok();
                  })
                  .value_or(false)
            : backend_.store.is_shared() && backend_.leadership.ReachesStore();
    if (!is_healthy) return {503, "text/plain", "not ready\n"};
    return {200, "text/plain", loop.ok() ? "ok: leader\n" : "ok: standby\n"};
  }

  const Backend backend_;
  // Scrapes need no credentials, so only one at a time may use the event loop.
  Mutex scrape_mutex_;
  std::atomic<int> data_requests_ = 0;
  // Last, so that its threads end before the other members are destroyed.
  std::unique_ptr<HttpServer> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<WebServer>> WebServer::Start(
    const Backend& backend, const TlsIdentity& tls, const HostPort& address) {
  auto server = std::make_unique<TrackerWebServer>(backend);
  RETURN_IF_ERROR(server->Listen(tls, address));
  return server;
}

}  // namespace jobtracker
