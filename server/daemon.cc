#include "server/daemon.h"

#include <google/protobuf/util/json_util.h>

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
#include "server/listener.h"
#include "server/secrets.h"
#include "server/store/records.h"

namespace jobtracker {
namespace {

constexpr Duration kTrackerListInterval = std::chrono::milliseconds(250);
constexpr Duration kAnnounceInterval = std::chrono::hours(1);
constexpr Duration kTrackerForgottenAfter = std::chrono::days(7);
constexpr Duration kExpiryInterval = std::chrono::seconds(10);

absl::StatusOr<std::unique_ptr<Store>> OpenStore(const DaemonOptions& options) {
  if (options.ephemeral) return OpenMemoryStore();
  if (options.store_url.empty()) {
    return OpenSqliteStore(options.state_dir + "/state.db");
  }
  return OpenPostgresStore(options.store_url);
}

class RunningDaemon final : public Daemon {
 public:
  explicit RunningDaemon(const DaemonOptions& options)
      : options_(options),
        config_(options.config_file, options.worker_expiry) {}

  ~RunningDaemon() override {
    stop_.Raise();
    for (std::thread& thread : threads_) thread.join();
    if (leadership_) leadership_->Stop();
    listener_.reset();
  }

  absl::Status Start() {
    ASSIGN_OR_RETURN(const HostPort listen, ParseHostPort(options_.listen));
    if (!IsLoopback(listen.host)) {
      return Invalid("the tracker listens on loopback only, not on ",
                     listen.host);
    }
    RETURN_IF_ERROR(config_.Load());
    RETURN_IF_ERROR(LockStateDirectory());
    ASSIGN_OR_RETURN(store_, OpenStore(options_));
    ASSIGN_OR_RETURN(const auto secrets, LoadSecrets(*store_));
    access_.set_token(secrets.token());

    history_.emplace(*store_);
    leadership_.emplace(*store_, config_);
    gate_.emplace(secrets.token(), *leadership_);
    RETURN_IF_ERROR(Listen(listen));
    RETURN_IF_ERROR(leadership_->Start());
    if (store_->is_shared()) RETURN_IF_ERROR(Announce());
    RETURN_IF_ERROR(PublishTrackers());
    LogInfo("listening on ", access_.address(), "; the access file is ",
            access_file());

    Repeat(kExpiryInterval, &RunningDaemon::ExpireHistory);
    if (store_->is_shared()) {
      Repeat(kAnnounceInterval, &RunningDaemon::Announce);
      Repeat(kTrackerListInterval, &RunningDaemon::PublishTrackers);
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

  // Port 0 means the port that it meant last time, if that is still free.
  absl::Status Listen(const HostPort& listen) {
    const Backend backend = {*store_, config_, *leadership_, *history_, *gate_};
    const std::string port_file = options_.state_dir + "/port";
    int last_port = 0;
    if (listen.port == 0 &&
        absl::SimpleAtoi(ReadFile(port_file).value_or(""), &last_port)) {
      auto again = Listener::Start(backend, listen.host, last_port);
      if (again.ok()) listener_ = *std::move(again);
      if (!again.ok()) LogWarning("port ", last_port, " is taken; moving on");
    }
    if (listener_ == nullptr) {
      ASSIGN_OR_RETURN(listener_,
                       Listener::Start(backend, listen.host, listen.port));
      RETURN_IF_ERROR(
          ReplaceFile(port_file, absl::StrCat(listener_->port(), "\n")));
    }
    access_.set_address(absl::StrCat(listen.host, ":", listener_->port()));
    address_ = access_.address();
    return absl::OkStatus();
  }

  // Failures are left to the next round; the store's own are logged elsewhere.
  void Repeat(Duration interval, absl::Status (RunningDaemon::*chore)()) {
    threads_.emplace_back([this, interval, chore] {
      while (!stop_.WaitFor(interval)) (this->*chore)().IgnoreError();
    });
  }

  absl::Status ExpireHistory() {
    RETURN_IF_ERROR(leadership_->Leader().status());
    return history_->Expire(config_.Get()->history, Now());
  }

  absl::Status Announce() {
    records::TrackerRecord record;
    record.set_address(address_);
    record.set_seen_time_ms(ToMillis(Now()));
    return store_
        ->Share({records::kTrackers + address_, record.SerializeAsString()},
                true)
        .status();
  }

  // Tells callers and the access file of every tracker on the store.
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
    if (std::ranges::equal(trackers, access_.trackers())) {
      return absl::OkStatus();
    }
    gate_->SetTrackers(trackers);
    if (const auto leader = leadership_->Leader(); leader.ok()) {
      (*leader)->Post([](Tracker& tracker) { tracker.ReleaseHeartbeats(); });
    }
    access_.mutable_trackers()->Assign(trackers.begin(), trackers.end());
    google::protobuf::util::JsonPrintOptions format;
    format.add_whitespace = true;
    format.preserve_proto_field_names = true;
    std::string json;
    google::protobuf::util::MessageToJsonString(access_, &json, format);
    return ReplaceFile(access_file(), json, 0600);
  }

  const DaemonOptions options_;
  LiveConfig config_;
  UniqueFd lock_;
  std::unique_ptr<Store> store_;
  std::optional<History> history_;
  std::optional<Leadership> leadership_;
  std::optional<Gate> gate_;
  std::unique_ptr<Listener> listener_;

  std::string address_;
  v1::Access access_;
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
