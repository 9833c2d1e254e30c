#include "tests/simulation/faults/model_tracker.h"

#include "scheduler/sim/invariants.h"
#include "server/store/job_files.h"
#include "server/store/job_spec.h"
#include "server/store/records.h"
#include "splitmeta/input_split.h"

namespace jobtracker::faults {

int Disk::BeginTerm() {
  loaded_.clear();
  return ++term_;
}

void Disk::Apply(const WriteBatch& batch) {
  loaded_.clear();
  store_->Write(batch).IgnoreError();
}

void Disk::WriteJobFiles(const JobId& id, const FileRevisions& files,
                         const v1::JobSpec& spec,
                         const std::string& meta_info) {
  JobFilesWriter writer(*store_, id);
  for (const auto& [name, bytes] : {std::pair(kMetaInfoFileName, meta_info),
                                    {kJobFileName, spec.SerializeAsString()}}) {
    writer.Append(files.StoredName(name), bytes).IgnoreError();
    writer.EndFile(files.StoredName(name));
  }
  writer.Flush().IgnoreError();
}

const JobInProgress* Disk::Job(const JobId& id) {
  if (!loaded_.contains(id)) loaded_[id] = Load(id);
  return loaded_[id].get();
}

std::unique_ptr<JobInProgress> Disk::Load(const JobId& id,
                                          std::optional<NextRun> next_run) {
  const auto record =
      records::Get<records::JobRecord>(*store_, records::HeadKey(id)).value();
  return record ? LoadJob(*store_, id, *record, next_run).value() : nullptr;
}

void ModelTracker::TakeOver() {
  Crash();
  term_ = disk_.BeginTerm();
  RecoveredState state = Recover(disk_.store(), world_.now()).value();
  if (world_.sabotage == Sabotage::kEpoch) state.epoch = 1;
  if (world_.sabotage == Sabotage::kForgottenKeys) state.keys = {};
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
                CheckPredecessors(*response);
                CheckMayReadJobFiles(session, *response);
              }
              world_.Send([=] { done(response); });
            }));
    RecordLateAttempts(request);
  });
}

void ModelTracker::SubmitPlan(const AttemptId& attempt, const ModelJob& job,
                              const Callback<Done>& done) {
  Deliver([=, this, &job](Tracker& tracker) {
    const auto& workers = tracker.cluster().workers().all();
    const auto holder = std::ranges::find_if(workers, [&](const Worker& any) {
      return any.FindAttempt(attempt) != nullptr;
    });
    // The store takes no files from a tracker that has been replaced.
    if (!leads() || holder == workers.end()) return;
    const JobId& id = attempt.task.job;
    Reply<Done> reply([=, this](const absl::StatusOr<Done>& result) {
      world_.Require(!result.ok() || !disk_.Job(id)->AwaitsPlan(),
                     "stored first: a plan is taken too soon");
      world_.Send([=] { done(result); });
    });
    const auto planning = tracker.FindPlanningJob(holder->session(), attempt);
    if (!planning.ok()) {
      reply.Send(planning.status());
      return;
    }
    const FileRevisions files = {
        {{std::string(kJobFileName), 1}, {std::string(kMetaInfoFileName), 1}}};
    disk_.WriteJobFiles(id, files, job.spec, job.meta_info);
    tracker.TakePlan(
        holder->session(), attempt,
        BuildJob(id, job.spec, job.meta_info, {{.files = files}}).value(), {},
        std::move(reply));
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
    // A tracker that has been replaced may not have the job's plan.
    const TaskInProgress* task =
        job == nullptr ? nullptr : job->FindTask(id.task);
    if (task != nullptr && job->FindAttempt(id) == nullptr &&
        task->winner() != nullptr)
      late_attempts_.insert(id);
  }
}

void ModelTracker::CheckPredecessors(const v1::HeartbeatResponse& response) {
  for (const v1::Launch& launch : response.launches()) {
    const JobInProgress* stored =
        disk_.Job(ParseAttemptId(launch.attempt_id())->task.job);
    world_.Require(stored != nullptr, "stored first: ", launch.attempt_id(),
                   " starts, and the store does not have its job");
    if (stored == nullptr) return;
    const JobInProgress& job = *stored;
    for (const JobId& id : job.settings().predecessors) {
      world_.Require(disk_.Job(id)->lifecycle().state == JobState::kSucceeded,
                     "chains: ", launch.attempt_id(), " starts before ",
                     ToString(id), " has succeeded");
    }
    world_.Require(
        launch.kind() == v1::Launch::KIND_JOB_PLAN || !job.AwaitsPlan(),
        "chains: ", launch.attempt_id(), " starts before its plan is stored");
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
