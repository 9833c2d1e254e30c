#include "server/leadership.h"

#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "server/store/recovery.h"

namespace jobtracker {
namespace {

constexpr Duration kLease = std::chrono::seconds(5);
constexpr Duration kLeaseInterval = std::chrono::milliseconds(250);
// The leader stops this long before the store would let another start, which
// allows for the two clocks running at different rates.
constexpr Duration kLeaseMargin = std::chrono::milliseconds(500);

}  // namespace

absl::Status Leadership::Start() {
  RETURN_IF_ERROR(TryToLead());
  if (!store_.is_shared()) return absl::OkStatus();
  if (RunningLoop() == nullptr) LogInfo("standing by: another tracker leads");
  lease_thread_ = std::thread([this] { KeepTryingToLead(); });
  return absl::OkStatus();
}

void Leadership::Stop() {
  stop_.Raise();
  if (lease_thread_.joinable()) lease_thread_.join();
  StepDown();
  store_.ReleaseLease();
  const MutexLock lock(mutex_);
  stopped_ = true;
  waiters_.clear();
}

bool Leadership::ReachesStore() const {
  const MutexLock lock(mutex_);
  return lease_status_.ok();
}

absl::StatusOr<std::shared_ptr<TrackerLoop>> Leadership::Leader() const {
  const MutexLock lock(mutex_);
  if (leader_ != nullptr && leader_->HasLease()) return leader_;
  if (!lease_status_.ok()) {
    return absl::UnavailableError(absl::StrCat(
        "the tracker cannot reach its store: ", lease_status_.message()));
  }
  return absl::UnavailableError("this tracker is not the leader");
}

void Leadership::Await(const void* key, int after_epoch,
                       Reply<v1::AwaitLeadershipResponse> reply) {
  const MutexLock lock(mutex_);
  if (stopped_) return;
  Waiter waiter = {after_epoch, std::move(reply)};
  if (!TryAnswer(waiter)) waiters_.emplace(key, std::move(waiter));
}

void Leadership::Cancel(const void* key) {
  const MutexLock lock(mutex_);
  waiters_.erase(key);
}

absl::Status Leadership::TryToLead() {
  const Time asked = Now();
  ASSIGN_OR_RETURN(const bool held, store_.HoldLease(kLease));
  const std::shared_ptr<TrackerLoop> leader = RunningLoop();
  if (!held) {
    if (leader != nullptr) LogWarning("another tracker has taken over");
    StepDown();
  } else if (leader == nullptr) {
    const absl::Status status = TakeOver();
    if (!status.ok()) store_.ReleaseLease();  // Another tracker may succeed.
    RETURN_IF_ERROR(status);
  } else {
    leader->ExtendLease(asked + kLease - kLeaseMargin);
  }
  const MutexLock lock(mutex_);
  for (auto waiter = waiters_.begin(); waiter != waiters_.end();) {
    waiter =
        TryAnswer(waiter->second) ? waiters_.erase(waiter) : std::next(waiter);
  }
  return absl::OkStatus();
}

absl::Status Leadership::TakeOver() {
  // `cluster reload` reaches only the leader, so this copy may be out of date.
  if (const absl::Status status = config_.Load(); !status.ok()) {
    LogError("keeping the old configuration: ", status.message());
  }
  auto store = std::make_unique<LeaderStore>(
      store_, [&config = config_] { return config.Get()->limits; });
  // Reading a large state can take longer than a lease lasts, so this thread
  // keeps renewing the lease meanwhile.
  auto recovery = std::async(
      std::launch::async, [&]() -> absl::StatusOr<std::unique_ptr<Tracker>> {
        RETURN_IF_ERROR(credentials_.Reload());
        RETURN_IF_ERROR(store->Open());
        ASSIGN_OR_RETURN(RecoveredState state, Recover(*store, Now()));
        LogInfo("leading in epoch ", state.epoch, ", with ",
                Plural(std::ssize(state.jobs), "job"), " and ",
                Plural(std::ssize(state.workers), "worker"), " recovered");
        return std::make_unique<Tracker>(
            config_.Get()->scheduler, std::move(state),
            credentials_.secrets().ticket_key(), Now());
      });
  Time asked;
  for (bool done = false; !done;) {
    done = recovery.wait_for(kLeaseInterval) == std::future_status::ready;
    asked = Now();
    ASSIGN_OR_RETURN(const bool held, store_.HoldLease(kLease));
    if (!held) return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(std::unique_ptr<Tracker> tracker, recovery.get());
  auto leader = std::make_shared<TrackerLoop>(
      std::move(tracker), std::move(store),
      store_.is_shared() ? asked + kLease - kLeaseMargin : kNever);
  const MutexLock lock(mutex_);
  leader_ = std::move(leader);
  return absl::OkStatus();
}

void Leadership::StepDown() {
  std::shared_ptr<TrackerLoop> leader;
  {
    const MutexLock lock(mutex_);
    leader = std::exchange(leader_, nullptr);
  }
  if (leader != nullptr) leader->Stop();
}

void Leadership::KeepTryingToLead() {
  while (!stop_.WaitFor(kLeaseInterval)) {
    const absl::Status status = TryToLead();
    const MutexLock lock(mutex_);
    if (std::exchange(lease_status_, status).ok() == status.ok()) continue;
    if (status.ok()) {
      LogInfo("the store is back");
    } else {
      LogError("cannot reach the store: ", status.message());
    }
  }
}

std::shared_ptr<TrackerLoop> Leadership::RunningLoop() const {
  const MutexLock lock(mutex_);
  return leader_;
}

bool Leadership::TryAnswer(Waiter& waiter) const {
  if (leader_ == nullptr || !leader_->HasLease() ||
      leader_->epoch() <= waiter.after_epoch) {
    return false;
  }
  v1::AwaitLeadershipResponse response;
  response.set_epoch(leader_->epoch());
  waiter.reply.Send(response);
  return true;
}

}  // namespace jobtracker
