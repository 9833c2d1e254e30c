#include "tests/simulation/faults/model_tracker.h"

#include "scheduler/sim/invariants.h"
#include "server/store/records.h"

namespace jobtracker::faults {

int Disk::BeginTerm() {
  loaded_.clear();
  return ++term_;
}

void Disk::Apply(const WriteBatch& batch) {
  loaded_.clear();
  store_->Write(batch).IgnoreError();
}

const JobInProgress* Disk::Job(const JobId& id) {
  if (!loaded_.contains(id)) loaded_[id] = Load(id);
  return loaded_[id].get();
}

std::unique_ptr<JobInProgress> Disk::Load(const JobId& id,
                                          std::optional<int> retry_epoch) {
  const auto record =
      records::Get<records::JobRecord>(*store_, records::HeadKey(id)).value();
  return record ? LoadJob(*store_, id, *record, retry_epoch).value() : nullptr;
}

void ModelTracker::TakeOver() {
  Crash();
  term_ = disk_.BeginTerm();
  RecoveredState state = Recover(disk_.store(), world_.now()).value();
  if (world_.sabotage == Sabotage::kEpoch) state.epoch = 1;
  world_.Trace("a tracker leads in epoch ", state.epoch);
  tracker_ = std::make_unique<Tracker>(config_, std::move(state),
                                       kClusterSecret, world_.now());
  RunIteration([](Tracker&) {});
}

void ModelTracker::Crash() {
  EndLife();
  tracker_.reset();
  late_attempts_.clear();
  next_iteration_ = kNever;
}

void ModelTracker::Deliver(const std::function<void(Tracker&)>& call) {
  if (tracker_ != nullptr) InThisLife([this, call] { RunIteration(call); })();
}

void ModelTracker::Register(const v1::RegisterRequest& request,
                            const Callback<v1::RegisterResponse>& done) {
  Deliver([=, this](Tracker& tracker) {
    const SessionId session = world_.dice.Below(INT32_MAX);
    tracker.Register(ParseWorkerInfo(request.worker(), session).value(),
                     /*trying_for=*/Duration::zero(),
                     Reply<v1::RegisterResponse>([this, done](auto response) {
                       world_.Send([=] { done(response); });
                     }));
  });
}

void ModelTracker::Heartbeat(const v1::HeartbeatRequest& request,
                             const Callback<v1::HeartbeatResponse>& done) {
  Deliver([=, this](Tracker& tracker) {
    // Any tracker must accept the tickets of any other.
    const absl::Status tickets = tickets_.CheckReports(request);
    world_.Require(tickets.ok(), "tickets: ", tickets.message());
    tracker.Heartbeat(
        ParseHeartbeat(request).value(),
        Reply<v1::HeartbeatResponse>(
            [this, done, session = request.session()](auto response) {
              if (response.ok()) {
                CheckIsStored(*response);
                CheckMayReadJobFiles(session, *response);
              }
              world_.Send([=] { done(response); });
            }));
    RecordLateAttempts(request);
  });
}

void ModelTracker::ListMapOutputs(
    const v1::ListMapOutputsRequest& request,
    const Callback<v1::ListMapOutputsResponse>& done) {
  Deliver([=, this](Tracker& tracker) {
    tracker.ListMapOutputs(
        ParseReduceCall(request).value(),
        Reply<v1::ListMapOutputsResponse>([=, this](auto response) {
          if (response.ok())
            CheckIsStored(ParseAttemptId(request.attempt_id())->task.job,
                          *response);
          world_.Send([=] { done(response); });
        }));
  });
}

void ModelTracker::RunIteration(const std::function<void(Tracker&)>& call) {
  tracker_->BeginIteration(world_.now());
  call(*tracker_);
  const Time next = tracker_->EndIteration();
  tracker_->TakeRetiredJobs();
  const absl::Status consistent = CheckInvariants(tracker_->cluster());
  world_.Require(consistent.ok(), "scheduler: ", consistent.message());
  if (const std::shared_ptr<const WriteBatch> batch = tracker_->TakeWrite())
    Write(batch);

  if (next >= next_iteration_) return;
  next_iteration_ = next;
  world_.At(next, InThisLife([this, next] {
              if (next_iteration_ != next) return;
              next_iteration_ = kNever;
              RunIteration([](Tracker&) {});
            }));
}

// A crash before the sync loses the write. After a crash just after it, the
// write is stored but no one has been told so.
void ModelTracker::Write(const std::shared_ptr<const WriteBatch>& batch) {
  const auto report = [this](int delay, const absl::Status& status) {
    world_.After(delay, InThisLife([this, status] {
                   RunIteration([&status](Tracker& tracker) {
                     tracker.OnWritten(status);
                   });
                 }));
  };
  const bool lies = world_.sabotage == Sabotage::kAcknowledgement;
  if (lies) report(0, absl::OkStatus());
  const int sync_time = world_.Unlucky(0.1) ? world_.dice.Below(1500)
                                            : world_.dice.Between(1, 30);
  world_.After(
      sync_time, InThisLife([=, this] {
        const bool refused = !leads() || world_.now() < disk_.full_until;
        // A write can fail and yet have happened.
        if (!refused || (leads() && world_.Unlucky(0.2))) disk_.Apply(*batch);
        if (lies) return;
        report(world_.dice.Below(20),
               refused ? absl::UnavailableError("refused") : absl::OkStatus());
      }));
}

void ModelTracker::RecordLateAttempts(const v1::HeartbeatRequest& request) {
  for (const v1::AttemptReport& report : request.attempts()) {
    const AttemptId id = *ParseAttemptId(report.attempt_id());
    const JobInProgress* job = tracker_->cluster().FindJob(id.task.job);
    if (job != nullptr && job->FindAttempt(id) == nullptr &&
        job->FindTask(id.task)->winner() != nullptr)
      late_attempts_.insert(id);
  }
}

void ModelTracker::CheckMayReadJobFiles(SessionId session,
                                        const v1::HeartbeatResponse& response) {
  for (const v1::Launch& launch : response.launches()) {
    const absl::Status allowed = tracker_->sessions()->CheckHolds(
        session, /*credential=*/"",
        ParseAttemptId(launch.attempt_id())->task.job);
    world_.Require(allowed.ok(), "job files: ", launch.attempt_id(),
                   " is launched, but ", allowed.message());
  }
}

void ModelTracker::CheckIsStored(const JobId& id,
                                 const v1::ListMapOutputsResponse& response) {
  for (const v1::ListMapOutputsResponse::Output& output : response.outputs()) {
    // A replaced tracker may still answer for a run of the job that has ended.
    if (!output.attempt_id().empty() || !leads()) continue;
    world_.Require(
        disk_.Job(id)->maps().task(output.map()).state == TaskState::kFailed,
        "stored first: a reduce is told to skip a map that has not failed");
  }
}

void ModelTracker::CheckIsStored(const v1::HeartbeatResponse& response) {
  for (const v1::Commit& commit : response.commits()) {
    const AttemptId id = *ParseAttemptId(commit.attempt_id());
    const JobInProgress* job = disk_.Job(id.task.job);
    const Attempt* attempt = job == nullptr ? nullptr : job->FindAttempt(id);
    world_.Require(attempt != nullptr && attempt->granted,
                   "stored first: ", commit.attempt_id(),
                   " may commit, and the store does not know");
  }
  for (const std::string& text : response.acknowledged()) {
    const AttemptId id = *ParseAttemptId(text);
    const JobInProgress* job = disk_.Job(id.task.job);
    const Attempt* attempt = job == nullptr ? nullptr : job->FindAttempt(id);
    // The output that made a late attempt needless may have been lost since.
    const bool is_of_no_use =
        job != nullptr &&
        (!job->Needs(id.task) || late_attempts_.contains(id) ||
         job->EpochOf(id) < job->lifecycle().run_epoch);
    world_.Require(attempt != nullptr ? IsFinal(attempt->state) : is_of_no_use,
                   "stored first: ", text,
                   " may be forgotten, and the store does not have it");
  }
}

}  // namespace jobtracker::faults
