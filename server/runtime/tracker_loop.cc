#include "server/runtime/tracker_loop.h"

#include "base/status.h"

namespace jobtracker {

TrackerLoop::TrackerLoop(std::unique_ptr<Tracker> tracker,
                         std::unique_ptr<LeaderStore> store, Time lease_end)
    : tracker_(std::move(tracker)),
      store_(std::move(store)),
      space_(*store_, [this](const JobId& id) { return IsActive(id); }),
      epoch_(tracker_->cluster().epoch),
      lease_end_(lease_end),
      turn_thread_([this] { RunTurns(); }),
      chore_thread_([this] { RunChores(); }) {}

void TrackerLoop::Stop() {
  if (tracker_ == nullptr) return;
  tasks_.Close();
  turn_thread_.join();
  chores_.Close();
  chore_thread_.join();
  if (HasLease()) {
    if (const auto written = TakeWritten()) tracker_->OnWritten(*written);
    if (const auto batch = tracker_->TakeWrite()) {
      tracker_->OnWritten(store_->Write(*batch));
    }
  }
  store_->Close();
  tracker_.reset();
}

absl::StatusOr<bool> TrackerLoop::IsActive(const JobId& id) {
  return Ask<bool>([&id](Tracker& tracker) {
    return tracker.cluster().FindJob(id) != nullptr;
  });
}

absl::Status TrackerLoop::CheckLoad(const std::string& user, int64_t tasks,
                                    const Limits& limits) {
  return Ask<Done>([&](const Tracker& tracker) -> absl::StatusOr<Done> {
           RETURN_IF_ERROR(tracker.CheckLoad(user, tasks, limits));
           return Done();
         })
      .status();
}

absl::Status TrackerLoop::AddJob(std::unique_ptr<JobInProgress> job,
                                 const Limits& limits) {
  ASSIGN_OR_RETURN(
      const std::vector<HostId> hosts,
      Ask<std::vector<HostId>>([&job](Tracker& tracker) {
        return tracker.scheduler().ResolveHosts(job->location_names());
      }));
  job->IndexHosts(hosts);
  return Await<Done>([&](Tracker& tracker, Reply<Done> reply) {
           tracker.AddJob(std::move(job), limits, std::move(reply));
         })
      .status();
}

void TrackerLoop::PostHeartbeat(WorkerCall call,
                                Reply<v1::HeartbeatResponse> reply) {
  Post([this, arrival = Latency::Clock::now(), call = std::move(call),
        reply = std::move(reply)](Tracker& tracker) mutable {
    arrivals_.push_back(arrival);
    tracker.Heartbeat(std::move(call), std::move(reply));
  });
}

void TrackerLoop::RunTurns() {
  constexpr Duration kLeasePoll = std::chrono::milliseconds(100);
  // Results gather this long, since each write costs a sync of the disk.
  constexpr Duration kWriteInterval = std::chrono::milliseconds(10);
  Time next_turn = Now();
  Time next_write = Now();
  while (std::optional<std::vector<Task>> tasks = tasks_.Take(next_turn)) {
    // Another tracker may be leading by now, so this one must not act.
    if (!HasLease()) {
      tracker_->DropCalls();
      next_turn = Now() + kLeasePoll;
      continue;
    }
    tracker_->BeginTurn(Now());
    if (const std::optional<absl::Status> written = TakeWritten()) {
      tracker_->OnWritten(*written);
    }
    for (Task& task : *tasks) task(*tracker_);
    next_turn = tracker_->EndTurn();
    for (const auto arrival : arrivals_) heartbeat_latency_.AddSince(arrival);
    arrivals_.clear();
    if (Now() >= next_write || tracker_->IsWriteAwaited()) {
      if (StartWrite()) next_write = Now() + kWriteInterval;
    } else if (tracker_->scheduler().HasChanges()) {
      next_turn = std::min(next_turn, next_write);
    }
    for (std::unique_ptr<JobInProgress>& job : tracker_->TakeRetiredJobs()) {
      chores_.Push([job = std::move(job)]() mutable { job.reset(); });
    }
  }
}

void TrackerLoop::RunChores() {
  while (auto chores = chores_.Take()) {
    for (auto& chore : *chores) chore();
  }
}

bool TrackerLoop::StartWrite() {
  std::shared_ptr<const WriteBatch> batch = tracker_->TakeWrite();
  if (batch == nullptr) return false;
  chores_.Push([this, batch = std::move(batch)] {
    const bool empty = batch->puts.empty() && batch->deletions.empty();
    const auto start = Latency::Clock::now();
    absl::Status status = empty ? absl::OkStatus() : store_->Write(*batch);
    if (!empty) write_latency_.AddSince(start);
    {
      const MutexLock lock(written_mutex_);
      written_ = std::move(status);
    }
    Post([](Tracker&) {});
  });
  return true;
}

std::optional<absl::Status> TrackerLoop::TakeWritten() {
  const MutexLock lock(written_mutex_);
  return std::exchange(written_, std::nullopt);
}

}  // namespace jobtracker
