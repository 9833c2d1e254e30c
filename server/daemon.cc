#include "server/daemon.h"

#include <algorithm>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/address.h"
#include "base/files.h"
#include "base/log.h"
#include "base/status.h"
#include "jobtracker/v1/access.pb.h"
#include "proto/text/access_json.h"
#include "server/rpc/listener.h"
#include "server/store/records.h"
#include "server/tokens/token_renewer.h"
#include "server/web/web_server.h"

namespace jobtracker {
namespace {

constexpr Duration kTrackerListInterval = std::chrono::milliseconds(250);
constexpr Duration kCredentialsInterval = std::chrono::seconds(1);
constexpr Duration kAnnounceInterval = std::chrono::hours(1);
constexpr Duration kTrackerForgottenAfter = std::chrono::days(7);
constexpr Duration kExpiryInterval = std::chrono::seconds(10);
constexpr Duration kTidyInterval = std::chrono::seconds(1);

absl::StatusOr<std::unique_ptr<Store>> OpenStore(const DaemonOptions& options) {
  if (options.ephemeral) return OpenMemoryStore();
  if (options.store_url.empty()) {
    return OpenSqliteStore(options.state_dir + "/state.db");
  }
  return OpenPostgresStore(options.store_url);
}

// HOST:PORT for others to dial. Port 0 in `given` is the one listened on.
std::string Advertised(const std::string& given, HostPort listening) {
  if (const auto address = ParseHostPort(given); address.ok()) {
    listening = {address->host,
                 address->port == 0 ? listening.port : address->port};
  }
  return absl::StrCat(
      IsWildcard(listening.host) ? ThisHostAddress() : listening.host, ":",
      listening.port);
}

class RunningDaemon final : public Daemon {
 public:
  explicit RunningDaemon(const DaemonOptions& options)
      : options_(options),
        config_(options.config_file, options.worker_expiry),
        issuers_(config_, options.hdfs, options.metastore,
                 /*is_private=*/options.ephemeral) {}

  ~RunningDaemon() override {
    stop_.Raise();
    renewer_.reset();
    // This comes first, so that a long deletion on one of the threads stops.
    if (leadership_) leadership_->Stop();
    for (std::thread& thread : threads_) thread.join();
    listener_.reset();
    web_.reset();
  }

  absl::Status Start() {
    ASSIGN_OR_RETURN(const HostPort listen, ParseHostPort(options_.listen));
    RETURN_IF_ERROR(config_.Load());
    LogInfo("the configuration is ",
            config_.path().empty() ? "the default" : config_.path());
    RETURN_IF_ERROR(LockStateDirectory());
    ASSIGN_OR_RETURN(store_, OpenStore(options_));
    credentials_.emplace(*store_);
    RETURN_IF_ERROR(credentials_->Open());
    ASSIGN_OR_RETURN(const TlsIdentity tls, ChooseIdentity());
    WarnOfNewIdentity(tls);
    access_file_.emplace(access_file(), tls, *credentials_);
    history_.emplace(*store_);
    leadership_.emplace(*store_, config_, *credentials_);
    authorizer_.emplace(*credentials_, *leadership_);
    router_.emplace(*authorizer_, trackers_, *leadership_, limiter_);
    RETURN_IF_ERROR(Listen(listen, tls));
    RETURN_IF_ERROR(leadership_->Start());
    if (store_->is_shared()) RETURN_IF_ERROR(Announce());
    RETURN_IF_ERROR(PublishTrackers());
    LogInfo("listening on ", address_, "; the access file is ", access_file());

    renewer_.emplace(*leadership_, issuers_);
    Repeat(kExpiryInterval, &RunningDaemon::ExpireHistory);
    Repeat(kTidyInterval, &RunningDaemon::TidyStore);
    if (store_->is_shared()) {
      Repeat(kAnnounceInterval, &RunningDaemon::Announce);
      Repeat(kTrackerListInterval, &RunningDaemon::PublishTrackers);
      Repeat(kCredentialsInterval, &RunningDaemon::ReloadCredentials);
    }
    return absl::OkStatus();
  }

  std::string access_file() const override {
    return options_.state_dir + "/access.json";
  }

 private:
  absl::Status LockStateDirectory() {
    RETURN_IF_ERROR(MakeDirectories(options_.state_dir, 0700));
    absl::StatusOr<UniqueFd> lock = LockFile(options_.state_dir + "/lock");
    if (absl::IsAlreadyExists(lock.status())) {
      return absl::FailedPreconditionError(absl::StrCat(
          "another tracker is already running on ", options_.state_dir,
          "; give this one its own --state-dir"));
    }
    ASSIGN_OR_RETURN(lock_, std::move(lock));
    return absl::OkStatus();
  }

  absl::StatusOr<TlsIdentity> ChooseIdentity() const {
    if (!options_.tls.certificate.empty()) return LoadTlsIdentity(options_.tls);
    const records::SecretsRecord own = credentials_->secrets();
    return TlsIdentity{own.authority(), own.server_name(), own.certificate(),
                       own.key()};
  }

  void WarnOfNewIdentity(const TlsIdentity& tls) const {
    v1::Access last;
    if (google::protobuf::util::JsonStringToMessage(
            ReadFile(access_file()).value_or(""), &last)
            .ok() &&
        (last.authority() != tls.authority ||
         last.server_name() != tls.server_name)) {
      LogWarning(
          "the TLS authority or name is not that of the last start, so access "
          "files issued before will not work; see --tls-cert");
    }
  }

  absl::Status Listen(const HostPort& listen, const TlsIdentity& tls) {
    const Backend backend = {.store = *store_,
                             .config = config_,
                             .leadership = *leadership_,
                             .history = *history_,
                             .uploads = uploads_,
                             .authorizer = *authorizer_,
                             .limiter = limiter_,
                             .trackers = trackers_,
                             .router = *router_,
                             .credentials = *credentials_,
                             .access_file = *access_file_,
                             .issuers = issuers_,
                             .web_url = web_url_};
    if (!options_.http.empty()) {
      ASSIGN_OR_RETURN(const HostPort http, ParseHostPort(options_.http));
      ASSIGN_OR_RETURN(web_,
                       KeepPort<WebServer>("http-port", backend, tls, http));
      // If it listens on every address, the tracker's advertised host reaches
      // it.
      const std::string name =
          IsWildcard(http.host) && !options_.advertise.empty()
              ? ParseHostPort(options_.advertise)->host + ":0"
              : "";
      web_url_ = absl::StrCat(IsLoopback(http.host) ? "http://" : "https://",
                              Advertised(name, {http.host, web_->port()}), "/");
      LogInfo("the web page is at ", web_url_,
              "; `jobtracker cluster web` prints a link that signs in");
    }
    ASSIGN_OR_RETURN(listener_,
                     KeepPort<Listener>("port", backend, tls, listen));
    address_ = Advertised(options_.advertise, {listen.host, listener_->port()});
    return absl::OkStatus();
  }

  // Starts a server. For port 0 it reuses the port that was picked last time,
  // which is kept in `file_name`, if that is still free.
  template <typename Server>
  absl::StatusOr<std::unique_ptr<Server>> KeepPort(
      const char* file_name, const Backend& backend, const TlsIdentity& tls,
      const HostPort& address) const {
    const std::string file = absl::StrCat(options_.state_dir, "/", file_name);
    if (int last = 0; address.port == 0 &&
                      absl::SimpleAtoi(ReadFile(file).value_or(""), &last)) {
      if (auto again = Server::Start(backend, tls, {address.host, last});
          again.ok())
        return again;
      LogWarning("port ", last, " is taken; moving on");
    }
    ASSIGN_OR_RETURN(std::unique_ptr<Server> server,
                     Server::Start(backend, tls, address));
    RETURN_IF_ERROR(ReplaceFile(file, absl::StrCat(server->port(), "\n")));
    return server;
  }

  // Runs a task periodically on a thread of its own. A failure is left for the
  // next run to make up for. Failures of the store are logged elsewhere.
  void Repeat(Duration interval, absl::Status (RunningDaemon::*task)()) {
    threads_.emplace_back([this, interval, task] {
      while (!stop_.WaitFor(interval)) (this->*task)().IgnoreError();
    });
  }

  absl::Status ExpireHistory() {
    history_->ForgetIdleJobs();
    ASSIGN_OR_RETURN(const auto leader, leadership_->Leader());
    return leader->space().Expire(config_.Get()->history, Now());
  }

  absl::Status TidyStore() {
    ASSIGN_OR_RETURN(const auto leader, leadership_->Leader());
    return leader->space().Tidy();
  }

  absl::Status ReloadCredentials() { return credentials_->Reload(); }

  // Records this tracker's address in the store, for the others to find.
  absl::Status Announce() {
    records::TrackerRecord record;
    record.set_address(address_);
    record.set_seen_time_ms(ToMillis(Now()));
    return store_
        ->PutWithoutLease(
            {records::kTrackers + address_, record.SerializeAsString()},
            /*replace=*/true)
        .status();
  }

  // Puts the address of every tracker on the store into replies and into the
  // access file.
  absl::Status PublishTrackers() {
    std::vector<std::string> trackers = {address_};
    RETURN_IF_ERROR(store_->ForEach(
        KeyRange::Under(records::kTrackers), [&](const Row& row) {
          const auto other = records::Parse<records::TrackerRecord>(row);
          if (other.ok() && other->address() != address_ &&
              Now() - FromMillis(other->seen_time_ms()) <
                  kTrackerForgottenAfter) {
            trackers.push_back(other->address());
          }
          return absl::OkStatus();
        }));
    if (std::exchange(published_, trackers) != trackers) {
      trackers_.Set(trackers);
      access_file_->SetTrackers(trackers);
      if (const auto leader = leadership_->Leader(); leader.ok()) {
        // Workers learn the new list from the answers to their heartbeats.
        (*leader)->Post([](Tracker& tracker) { tracker.ReleaseHeartbeats(); });
      }
    }
    return access_file_->Update();
  }

  const DaemonOptions options_;
  LiveConfig config_;
  const KnownIssuers issuers_;
  UniqueFd lock_;
  std::unique_ptr<Store> store_;
  std::optional<Credentials> credentials_;
  std::optional<AccessFile> access_file_;
  std::optional<History> history_;
  Uploads uploads_;
  std::optional<Leadership> leadership_;
  std::optional<Authorizer> authorizer_;
  CallLimiter limiter_;
  TrackerList trackers_;
  std::optional<CallRouter> router_;
  std::string web_url_;
  std::unique_ptr<WebServer> web_;
  std::unique_ptr<Listener> listener_;
  std::optional<TokenRenewer> renewer_;

  std::string address_;
  std::vector<std::string> published_;
  StopSignal stop_;
  std::vector<std::thread> threads_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Daemon>> Daemon::Start(
    const DaemonOptions& options) {
  auto daemon = std::make_unique<RunningDaemon>(options);
  RETURN_IF_ERROR(daemon->Start());
  return daemon;
}

}  // namespace jobtracker
