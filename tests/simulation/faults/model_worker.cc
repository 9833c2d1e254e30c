#include "tests/simulation/faults/model_worker.h"

#include "base/status.h"
#include "worker/task_runner.h"

namespace jobtracker::faults {
namespace {

constexpr int kCallTimeoutMillis = 1500;

}  // namespace

ModelWorker::ModelWorker(Site& site, const std::string& name, int map_slots,
                         int reduce_slots)
    : Node(site.world), site_(site), world_(site.world) {
  v1::WorkerInfo& info = *registration_.mutable_worker();
  info.set_worker_id(name);
  info.set_host(name);
  info.set_map_slots(map_slots);
  info.set_reduce_slots(reduce_slots);
  info.mutable_shuffle()->set_address(name + ":1");
  info.add_runners(kCommandRunner);
}

void ModelWorker::Boot() {
  EndLife();
  session_.reset();
  session_is_over_ = false;
  running_.clear();
  Call();
}

void ModelWorker::Crash() {
  world_.Trace(registration_.worker().host(), " crashes");
  map_outputs().clear();
  EndLife();
  world_.After(world_.dice.Below(5000), InThisLife([this] { Boot(); }));
}

void ModelWorker::Call() {
  const int64_t call = ++calls_;
  if (session_is_over_) {
    if (session_->IsBusy()) return;
    session_.reset();
    session_is_over_ = false;
  }
  world_.After(kCallTimeoutMillis, InThisLife([this, call] {
                 if (call == calls_) Call();
               }));
  ModelTracker& tracker = site_.find_tracker();
  if (!session_) {
    const auto done =
        IfLatest<v1::RegisterResponse>([this](const auto& response) {
          session_.emplace(response.session(), static_cast<Executor&>(*this));
        });
    world_.Send(
        [this, &tracker, done] { tracker.Register(registration_, done); });
    return;
  }
  const auto done =
      IfLatest<v1::HeartbeatResponse>([this](const auto& response) {
        for (const std::string& job : response.ended_jobs()) {
          std::erase_if(map_outputs(), [&job](const std::string& map) {
            return ToString(ParseAttemptId(map)->task.job) == job;
          });
        }
        session_->Obey(response);
      });
  v1::HeartbeatRequest request = session_->NextRequest();
  for (const std::string& map : map_outputs())
    request.add_held_jobs(ToString(ParseAttemptId(map)->task.job));
  world_.Send([&tracker, request, done] { tracker.Heartbeat(request, done); });
  if (!world_.Unlucky(0.02)) return;
  world_.After(world_.dice.Below(500), [&tracker, request] {
    tracker.Deliver([request](Tracker& t) {
      t.HangUp(request.session(), request.sequence());
    });
  });
}

template <typename Response>
ModelTracker::Callback<Response> ModelWorker::IfLatest(
    std::function<void(const Response&)> handle) {
  // The answer may come in a later life, so the life is taken now.
  auto result = std::make_shared<absl::StatusOr<Response>>();
  const Action take = InThisLife([this, result, handle, call = calls_] {
    if (call != calls_) return;
    if (!result->ok()) {
      OnFailure(result->status());
      return;
    }
    handle(**result);
    Call();
  });
  return [result, take](absl::StatusOr<Response> answer) {
    *result = std::move(answer);
    take();
  };
}

void ModelWorker::OnFailure(const absl::Status& status) {
  if (absl::IsNotFound(status)) {
    world_.Trace(registration_.worker().host(),
                 " hears that its session is over");
    session_is_over_ = true;
    session_->StopAll();
  }
  world_.After(100, InThisLife([this, call = ++calls_] {
                 if (call == calls_) Call();
               }));
}

void ModelWorker::Start(const v1::Launch& launch) {
  const std::string& name = launch.attempt_id();
  world_.Trace(registration_.worker().host(), " starts ", name);
  world_.Require(site_.started_attempts.insert(name).second, "IDs: ", name,
                 " is started twice");
  const AttemptId id = *ParseAttemptId(name);
  const v1::JobSpec& spec = site_.specs.at(id.task.job);
  running_.emplace(
      name, Running{launch, OutputCommitter(
                                site_.output,
                                {spec.output(),
                                 spec.reduce_count() > 0 ? spec.reduce_count()
                                                         : spec.map_count(),
                                 launch.run()},
                                id)});
  int slots = 0;
  for (const auto& [other, attempt] : running_) {
    if (attempt.has_process && attempt.launch.kind() == launch.kind())
      slots += attempt.launch.slots();
  }
  const bool is_reduce = launch.kind() == v1::Launch::KIND_REDUCE;
  world_.Require(slots <= (is_reduce ? registration_.worker().reduce_slots()
                                     : registration_.worker().map_slots()),
                 "slots: ", name, " does not fit");

  is_reduce ? AskForOutputs(running_.at(name)) : WorkSoon(running_.at(name));
}

void ModelWorker::AskForOutputs(Running& reduce) {
  const std::string id = reduce.launch.attempt_id();
  const int64_t call = ++reduce.calls;
  if (std::ssize(reduce.fetched) == SpecOf(id).map_count()) {
    WorkSoon(reduce);
    return;
  }
  const auto if_latest = [this, id,
                          call](const std::function<void(Running&)>& step) {
    if (running_.contains(id) && running_.at(id).calls == call)
      step(running_.at(id));
  };
  world_.After(kCallTimeoutMillis, InThisLife([=, this] {
                 if_latest([this](Running& same) { AskForOutputs(same); });
               }));
  auto page = std::make_shared<v1::ListMapOutputsResponse>();
  const Action take = InThisLife(
      [=, this] { if_latest([&](Running& same) { Fetch(same, *page); }); });

  reduce.listing.set_session(session_->id());
  reduce.listing.set_attempt_id(id);
  reduce.listing.set_wait_ms(kCallTimeoutMillis / 2);
  world_.Send([&tracker = site_.find_tracker(), request = reduce.listing, page,
               take] {
    tracker.ListMapOutputs(
        request,
        [page, take](const absl::StatusOr<v1::ListMapOutputsResponse>& answer) {
          if (!answer.ok()) return;
          *page = *answer;
          take();
        });
  });
}

void ModelWorker::Fetch(Running& reduce,
                        const v1::ListMapOutputsResponse& page) {
  reduce.listing.clear_failures();
  reduce.listing.set_epoch(page.epoch());
  reduce.listing.set_cursor(page.cursor());
  for (const v1::ListMapOutputsResponse::Output& output : page.outputs()) {
    if (output.attempt_id().empty()) reduce.fetched.insert(output.map());
    if (reduce.fetched.contains(output.map())) continue;
    std::set<std::string>& served =
        site_.map_outputs[page.sources(output.source()).address()];
    if (world_.Unlucky(0.05)) served.erase(output.attempt_id());
    if (served.contains(output.attempt_id())) {
      reduce.fetched.insert(output.map());
    } else {
      world_.Trace(reduce.launch.attempt_id(), " cannot fetch ",
                   output.attempt_id());
      reduce.listing.add_failures()->set_attempt_id(output.attempt_id());
    }
  }
  AskForOutputs(reduce);
}

void ModelWorker::WorkSoon(Running& attempt) {
  Later(attempt.launch.attempt_id(), world_.dice.OneOf({20, 500, 2000, 9000}),
        [this](Running& same) {
          const bool commits =
              Commits(same.launch, SpecOf(same.launch.attempt_id()));
          Finish(same,
                 commits ? v1::ATTEMPT_STATE_COMMIT_PENDING
                         : v1::ATTEMPT_STATE_SUCCEEDED,
                 [&] { return Work(same); });
        });
}

absl::Status ModelWorker::Work(Running& attempt) {
  const v1::Launch& launch = attempt.launch;
  if (world_.Unlucky(0.1)) return absl::UnknownError("bad luck");
  const std::vector<AttemptId> revoked = ParseAttemptIds(launch.revoked());
  switch (launch.kind()) {
    case v1::Launch::KIND_JOB_SETUP:
      return attempt.committer.SetUpJob(launch.succeeded_tasks());
    case v1::Launch::KIND_JOB_COMMIT:
      return attempt.committer.CommitJob(launch.succeeded_tasks(), revoked);
    case v1::Launch::KIND_JOB_ABORT:
      return attempt.committer.AbortJob(launch.succeeded_tasks(), revoked);
    default:
      break;
  }
  const v1::JobSpec& spec = SpecOf(launch.attempt_id());
  if (launch.kind() == v1::Launch::KIND_MAP && spec.reduce_count() > 0)
    map_outputs().insert(launch.attempt_id());
  if (!Commits(launch, spec)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto part, attempt.committer.BeginTask());
  RETURN_IF_ERROR(part->Write(launch.attempt_id()));
  // A side file with a name of its own shows any mixing of two attempts.
  return site_.output.WriteAll(JoinPath(attempt.committer.attempt_directory(),
                                        "side-" + launch.attempt_id()),
                               "");
}

const v1::JobSpec& ModelWorker::SpecOf(const std::string& attempt_id) const {
  return site_.specs.at(ParseAttemptId(attempt_id)->task.job);
}

void ModelWorker::Commit(const v1::Commit& commit) {
  std::vector<AttemptId> revoked = ParseAttemptIds(commit.revoked());
  if (world_.sabotage == Sabotage::kCommit) revoked.clear();
  Later(commit.attempt_id(), world_.Unlucky(0.2) ? 8000 : 20,
        [this, revoked](Running& attempt) {
          Finish(attempt, v1::ATTEMPT_STATE_SUCCEEDED,
                 [&] { return attempt.committer.CommitTask(revoked); });
        });
}

// Stopping takes a while, and what was under way may still happen first.
void ModelWorker::Stop(const std::string& attempt_id) {
  Later(attempt_id, world_.dice.OneOf({10, 3000}), [this](Running& attempt) {
    attempt.committer.DiscardTask();
    Report(attempt, v1::ATTEMPT_STATE_KILLED);
  });
}

void ModelWorker::Later(const std::string& id, int longest,
                        std::function<void(Running&)> step) {
  world_.After(world_.dice.Below(longest),
               InThisLife([this, id, step = std::move(step)] {
                 if (running_.contains(id)) step(running_.at(id));
               }));
}

void ModelWorker::Finish(Running& attempt, v1::AttemptState success,
                         const std::function<absl::Status()>& change) {
  const bool dies = world_.Unlucky(0.02);
  site_.output.AllowChanges(dies ? world_.dice.Below(6) : -1);
  const absl::Status status = change();
  site_.output.AllowChanges(-1);
  if (dies) {
    Crash();
    return;
  }
  if (!status.ok())
    world_.Trace(attempt.launch.attempt_id(), ": ", status.message());
  if (!status.ok()) attempt.committer.DiscardTask();
  Report(attempt, status.ok() ? success : v1::ATTEMPT_STATE_FAILED);
}

void ModelWorker::Report(Running& attempt, v1::AttemptState state) {
  v1::AttemptReport report;
  report.set_attempt_id(attempt.launch.attempt_id());
  report.set_state(state);
  world_.Trace(report.attempt_id(), " ", v1::AttemptState_Name(state));
  attempt.has_process = false;
  if (state != v1::ATTEMPT_STATE_COMMIT_PENDING)
    running_.erase(report.attempt_id());
  session_->OnProgress(report);
  Call();
}

}  // namespace jobtracker::faults
