#include "tests/simulation/faults/model_worker.h"

#include "base/status.h"
#include "worker/declaration.h"

namespace jobtracker::faults {
namespace {

constexpr int kCallTimeoutMillis = 1500;

}  // namespace

ModelWorker::ModelWorker(Site& site, const v1::WorkerInfo& given)
    : Node(site.world), site_(site), world_(site.world) {
  v1::WorkerInfo& info = *registration_.mutable_worker() = given;
  info.set_worker_id(info.host());
  info.mutable_shuffle()->set_address(info.host() + ":1");
  info.set_enforcement(v1::ENFORCEMENT_CGROUP);
  Declare({}, info);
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
  running_.clear();
  spare_fences_.clear();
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
          const int slots = world_.sabotage == Sabotage::kEagerLaunchAhead
                                ? 1000
                                : registration_.worker().map_slots();
          session_.emplace(response.session(), slots,
                           static_cast<Executor&>(*this));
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
  if (const Time due = session_->GiveBackOverdue(world_.now()); due != kNever) {
    world_.At(due, InThisLife([this, call] {
                if (call == calls_) Call();
              }));
  }
  v1::HeartbeatRequest request = session_->NextRequest();
  for (const std::string& map : map_outputs())
    request.add_held_jobs(ToString(ParseAttemptId(map)->task.job));
  // A tracker's own lease keeps it from answering once it has been replaced.
  const Action renew = InThisLife([this, sent = world_.now()] {
    lease_renewed_ = std::max(lease_renewed_, sent);
  });
  const auto renew_and_go_on = [&tracker, renew, done,
                                led = tracker.leads()](const auto& response) {
    if (response.ok() && (led || tracker.leads())) renew();
    done(response);
  };
  world_.Send([&tracker, request, renew_and_go_on] {
    tracker.Heartbeat(request, renew_and_go_on);
  });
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
  // The worker may restart before the answer comes, so the action is tied to
  // the present process now.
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
  running_[name].attempt = std::make_unique<ModelAttempt>(
      site_,
      ModelAttempt::WorkerHooks{
          *this, lease_renewed_, map_outputs(),
          spare_fences_[{launch.job_uuid(), launch.run()}],
          [this](const auto& report) { Report(report); }, [this] { Crash(); }},
      launch);
  CheckRoomFor(launch);
  launch.kind() == v1::Launch::KIND_REDUCE ? AskForOutputs(running_.at(name))
                                           : running_.at(name).attempt->Start();
}

// By its own account of what runs, whatever the trackers believe.
void ModelWorker::CheckRoomFor(const v1::Launch& launch) const {
  const v1::WorkerInfo& info = registration_.worker();
  int slots = launch.kind() == v1::Launch::KIND_REDUCE ? info.reduce_slots()
                                                       : info.map_slots();
  v1::Resources left = info.resources();
  for (const auto& [name, running] : running_) {
    const v1::Launch& its = running.attempt->launch();
    if (running.has_slots && its.kind() == launch.kind()) slots -= its.slots();
    if (!running.has_processes) continue;
    left.set_memory_bytes(left.memory_bytes() - its.resources().memory_bytes());
    for (const auto& [resource, count] : its.resources().units()) {
      world_.Require(((*left.mutable_units())[resource] -= count) >= 0,
                     "resources: ", launch.attempt_id(), " shares a ",
                     resource);
    }
  }
  world_.Require(slots >= 0 && left.memory_bytes() >= 0,
                 "resources: ", launch.attempt_id(), " does not fit");
  const v1::JobSpec& job =
      site_.jobs.at(ParseAttemptId(launch.attempt_id())->task.job)->spec;
  world_.Require(job.requirements().labels().size() <= info.labels().size(),
                 "resources: ", launch.attempt_id(), " is on the wrong worker");
}

void ModelWorker::AskForOutputs(Running& reduce) {
  const std::string id = reduce.attempt->launch().attempt_id();
  const int64_t call = ++reduce.calls;
  if (std::ssize(reduce.fetched) ==
      site_.jobs.at(ParseAttemptId(id)->task.job)->spec.map_count()) {
    reduce.attempt->Start();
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
      world_.Trace(reduce.attempt->launch().attempt_id(), " cannot fetch ",
                   output.attempt_id());
      reduce.listing.add_failures()->set_attempt_id(output.attempt_id());
    }
  }
  AskForOutputs(reduce);
}

void ModelWorker::Commit(const v1::Commit& commit) {
  running_.at(commit.attempt_id()).attempt->Grant(commit);
}

void ModelWorker::Stop(const std::string& attempt_id) {
  running_.at(attempt_id).attempt->Stop();
}

void ModelWorker::Describe(v1::AttemptReport& report) {
  running_.at(report.attempt_id()).attempt->Describe(report);
}

void ModelWorker::Report(const v1::AttemptReport& report) {
  world_.Trace(report.attempt_id(), " ", v1::AttemptState_Name(report.state()));
  Running& running = running_.at(report.attempt_id());
  running.has_slots = false;
  running.has_processes = report.has_resources();
  if (report.state() != v1::ATTEMPT_STATE_COMMIT_PENDING)
    running_.erase(report.attempt_id());
  session_->OnProgress(report);
  Call();
}

}  // namespace jobtracker::faults
