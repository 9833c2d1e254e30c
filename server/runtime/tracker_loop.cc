#include "server/runtime/tracker_loop.h"

#include "base/status.h"

namespace jobtracker {

TrackerLoop::TrackerLoop(std::unique_ptr<Tracker> tracker,
                         std::unique_ptr<LeaderStore> store, Time lease_end)
    : tracker_(std::move(tracker)),
      sessions_(tracker_->sessions()),
      job_files_(tracker_->job_files()),
      store_(std::move(store)),
      space_(
          *store_, [this](const JobId& id) { return IsActive(id); },
          [this](const JobId& id) {
            Post([id](Tracker& tracker) { tracker.keys().Remove(id); });
          }),
      epoch_(tracker_->cluster().epoch()),
      lease_end_(lease_end),
      // The task only wakes the loop. It does not carry the write's result,
      // since a task can be dropped.
      writer_(*store_, [this] { Post([](Tracker&) {}); }),
      thread_([this] { Run(); }) {}

void TrackerLoop::Stop() {
  if (tracker_ == nullptr) return;
  tasks_.Close();
  thread_.join();
  writer_.Stop();
  if (HasLease()) {
    if (const auto result = writer_.TakeResult()) tracker_->OnWritten(*result);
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

absl::Status TrackerLoop::CheckQuota(const std::string& user, int64_t tasks,
                                     const Limits& limits) {
  return Ask<Done>([&](const Tracker& tracker) -> absl::StatusOr<Done> {
           RETURN_IF_ERROR(tracker.quotas().Check(user, tasks, limits));
           return Done();
         })
      .status();
}

absl::Status TrackerLoop::AddJob(std::unique_ptr<JobInProgress> job,
                                 const v1::JobSecrets& secrets,
                                 const Limits& limits) {
  return Await<Done>([&](Tracker& tracker, Reply<Done> reply) {
           tracker.AddJob(std::move(job), limits, std::move(reply), secrets);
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

void TrackerLoop::Run() {
  constexpr Duration kLeasePoll = std::chrono::milliseconds(100);
  Time next_iteration = Now();
  while (std::optional<std::vector<Task>> tasks = tasks_.Take(next_iteration)) {
    if (HasLease()) {
      next_iteration = RunIteration(*tasks);
    } else {
      // Another tracker may be leading by now, so this one must not act.
      tracker_->DropCalls();
      next_iteration = Now() + kLeasePoll;
    }
  }
}

Time TrackerLoop::RunIteration(std::vector<Task>& tasks) {
  // Results gather this long, since each write costs a sync of the disk.
  constexpr Duration kWriteInterval = std::chrono::milliseconds(10);
  tracker_->BeginIteration(Now());
  if (const auto result = writer_.TakeResult()) tracker_->OnWritten(*result);
  for (Task& task : tasks) task(*tracker_);
  Time next_iteration = tracker_->EndIteration();
  for (const auto arrival : arrivals_) heartbeat_latency_.AddSince(arrival);
  arrivals_.clear();

  const Tracker::WriteUrgency urgency = tracker_->write_urgency();
  if (Now() >= next_write_ || urgency == Tracker::WriteUrgency::kAwaited) {
    if (std::shared_ptr<const WriteBatch> batch = tracker_->TakeWrite()) {
      writer_.StartWrite(std::move(batch));
      next_write_ = Now() + kWriteInterval;
    }
  } else if (urgency == Tracker::WriteUrgency::kCanWait) {
    next_iteration = std::min(next_iteration, next_write_);
  }
  for (std::unique_ptr<JobInProgress>& job : tracker_->TakeRetiredJobs()) {
    writer_.Free(std::move(job));
  }
  return next_iteration;
}

}  // namespace jobtracker
