#include "worker/worker.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/log.h"
#include "base/mailbox.h"
#include "base/text.h"
#include "client/connection/access.h"
#include "worker/attempt/attempt_pool.h"
#include "worker/command/environment.h"

namespace jobtracker {
namespace {

constexpr Duration kRetryPause = std::chrono::milliseconds(100);
// On top of the time for which the tracker may keep a call.
constexpr Duration kCallTimeout = std::chrono::seconds(10);
constexpr Duration kGoodbyeTimeout = std::chrono::seconds(2);
constexpr Duration kTrackerComeback = std::chrono::seconds(7);
constexpr int kMaxLogAnswers = 16;
// After a launch, the next call waits this long for an attempt to end. Very
// short tasks then take one call each, and not two.
constexpr Duration kTimeToFinish = std::chrono::milliseconds(10);

// Everything happens on the thread that calls Run. Other threads post to it.
class Worker final : public WorkerDaemon {
 public:
  explicit Worker(WorkerOptions options) : options_(std::move(options)) {}

  absl::Status Run() override {
    if (!options_.task_user.empty()) {
      ASSIGN_OR_RETURN(task_user_, TaskUser::Find(options_.task_user));
    }
    ASSIGN_OR_RETURN(
        directory_,
        WorkDirectory::Claim(options_.work_dir, options_.host, task_user_));
    while (!result_) {
      if (Now() >= call_at_) Call();
      if (result_) break;
      std::optional<std::vector<Event>> events = events_.Take(call_at_);
      for (const Event& event : *events) event();
    }
    session_.reset();
    attempts_.reset();
    connection_.reset();
    return *result_;
  }

  void Drain() override {
    events_.Push([this] { BeginToLeave(); });
  }

  void Stop() override {
    events_.Push([this] {
      BeginToLeave();
      stopping_ = true;
      if (session_) session_->StopAll();
    });
  }

 private:
  using Event = std::function<void()>;

  void BeginToLeave() {
    draining_ = true;
    call_at_ = Now();
  }

  // It registers again once its attempts have stopped.
  void EndSession(absl::string_view why) {
    if (!session_ || std::exchange(session_is_over_, true)) return;
    LogWarning(why, "; starting over");
    ++calls_;  // No answer that is on its way may start anything.
    session_->StopAll();
    call_at_ = Now();
  }

  // Makes whichever call comes next.
  void Call() {
    call_at_ = kNever;
    if (session_is_over_ && !session_->IsBusy()) {
      session_.reset();
      session_is_over_ = false;
    }
    if (session_is_over_) return;  // Its attempts must free their slots first.
    if (session_) {
      SendHeartbeat();
    } else if (draining_) {
      result_ = absl::OkStatus();
    } else if (const absl::Status status = Connect(); !status.ok()) {
      OnFailure(absl::IsNotFound(status)
                    ? absl::UnavailableError(status.message())
                    : status);
    } else {
      Register();
    }
  }

  absl::Status Connect() {
    if (connection_ != nullptr) return absl::OkStatus();
    ConnectionOptions way = options_.connection;
    way.reads_file_once = task_user_.has_value();  // A task might replace it.
    ASSIGN_OR_RETURN(std::unique_ptr<Connection> connection,
                     Connection::Open(way));
    ASSIGN_OR_RETURN(const ShuffleAddresses addresses,
                     ChooseShuffleAddresses(connection->access(), way.tracker,
                                            options_.advertise));
    connection_ = std::move(connection);
    if (task_user_) {
      RETURN_IF_ERROR(
          task_user_->Assume(AccessFilePath(options_.connection.access_file)));
    }
    if (const absl::Status status = directory_->Prepare(); !status.ok()) {
      return absl::FailedPreconditionError(absl::StrCat(
          status.message(), "; choose a --work-dir that tasks may enter"));
    }
    attempts_.emplace(options_.host, options_.map_slots + options_.reduce_slots,
                      InheritedEnvironment(task_user_), *directory_,
                      *connection_, [this](v1::AttemptReport report) {
                        events_.Push([this, report = std::move(report)] {
                          OnProgress(report);
                        });
                      });
    if (options_.watches_work_dir) {
      attempts_->WatchDisk({.on_problem =
                                [this](const DiskWatch::Problem& problem) {
                                  events_.Push(
                                      [this, problem] { OnProblem(problem); });
                                },
                            .on_loss =
                                [this](WorkDirectory::Loss loss) {
                                  events_.Push([this, loss] { OnLoss(loss); });
                                }});
    }
    ASSIGN_OR_RETURN(shuffle_, attempts_->ServeMapOutput(addresses));
    return options_.hadoop_classpath.empty()
               ? absl::OkStatus()
               : attempts_->EnableJava(options_.hadoop_classpath);
  }

  // `done(Response)` or OnFailure runs on this thread, unless a later call has
  // been started by then.
  template <typename Response, typename Done>
  void StartCall(const Connection::Message& request, Duration timeout,
                 Done done) {
    auto response = std::make_shared<Response>();
    const auto on_answer = [this, response, done, call = ++calls_,
                            sent = Now()](const absl::Status& status) {
      // Even a call that was overtaken shows that the session was alive.
      if (status.ok()) attempts_->lease().Renew(sent);
      if (call != calls_) return;
      if (!status.ok()) {
        OnFailure(status);
        return;
      }
      if (std::exchange(failing_, false)) LogInfo("the tracker is back");
      call_at_ = Now();
      done(*response);
    };
    connection_->StartCall(request, response.get(), timeout,
                           [this, on_answer](const absl::Status& status) {
                             events_.Push([=] { on_answer(status); });
                           });
  }

  void Register() {
    v1::RegisterRequest request;
    v1::WorkerInfo& info = *request.mutable_worker();
    info.set_worker_id(directory_->worker_id());
    info.set_host(ToValidUtf8(options_.host));
    info.set_rack(ToValidUtf8(options_.rack));
    info.set_map_slots(options_.map_slots);
    info.set_reduce_slots(options_.reduce_slots);
    info.add_runners(kCommandRunner);
    info.add_runners(kStreamingRunner);
    info.add_runners(kTableRunner);
    if (!options_.hadoop_classpath.empty()) info.add_runners(kHadoopRunner);
    *info.mutable_shuffle() = shuffle_;
    if (!trying_since_) trying_since_ = Now();
    request.set_trying_for_ms((Now() - *trying_since_).count());
    info.set_fences_steps(true);
    StartCall<v1::RegisterResponse>(
        request, kCallTimeout, [this](const v1::RegisterResponse& response) {
          LogInfo("registered as ", options_.host, " with ",
                  Plural(options_.map_slots, "map slot"), " and ",
                  Plural(options_.reduce_slots, "reduce slot"),
                  "; map output is served at ", shuffle_.address());
          max_wait_ = Duration(response.max_wait_ms());
          attempts_->BeginSession(response.session());
          session_.emplace(response.session(), *attempts_);
        });
  }

  void SendHeartbeat() {
    v1::HeartbeatRequest request = session_->NextRequest();
    const bool leaving =
        draining_ && !session_->IsBusy() && !session_->HasWaitingResults();
    request.set_draining(draining_);
    request.set_leaving(leaving);
    request.set_problem(ToValidUtf8(problem_.text));
    request.set_can_end_jobs(problem_.can_end_jobs);
    for (const JobId& job : attempts_->map_outputs().jobs()) {
      if (request.held_jobs_size() == kMaxHeldJobs) break;
      request.add_held_jobs(ToString(job));
    }
    for (v1::LogAnswer& answer : std::exchange(log_answers_, {})) {
      *request.add_log_answers() = std::move(answer);
    }
    StartCall<v1::HeartbeatResponse>(
        request, leaving ? kGoodbyeTimeout : max_wait_ + kCallTimeout,
        [this, leaving](const v1::HeartbeatResponse& response) {
          if (leaving) {
            result_ = absl::OkStatus();
            return;
          }
          if (stopping_) {
            // It takes no more orders, but makes room for its last results.
            v1::HeartbeatResponse receipts;
            *receipts.mutable_acknowledged() = response.acknowledged();
            session_->Obey(receipts);
            call_at_ = Now() + kRetryPause;
            return;
          }
          for (const std::string& ended : response.ended_jobs()) {
            attempts_->map_outputs().Drop(ParseJobId(ended).value_or(JobId()));
          }
          session_->Obey(response);
          if (response.log_requests().empty() && !response.launches().empty())
            call_at_ = Now() + kTimeToFinish;
          for (const v1::LogRequest& wanted : response.log_requests()) {
            if (log_answers_.size() == kMaxLogAnswers) break;
            log_answers_.push_back(attempts_->Answer(wanted));
          }
        });
  }

  void OnProgress(const v1::AttemptReport& report) {
    session_->OnProgress(report);
    if (report.state() >= v1::ATTEMPT_STATE_SUCCEEDED) {
      attempts_->Reap(report.attempt_id());
    }
    call_at_ = Now();
  }

  void OnProblem(const DiskWatch::Problem& problem) {
    if (problem.text.empty()) {
      LogInfo("the work directory is in order again");
    } else {
      LogWarning(problem.text, "; taking no tasks until that is over");
    }
    problem_ = problem;
    if (session_) call_at_ = Now();
  }

  void OnLoss(WorkDirectory::Loss loss) {
    LogWarning("files were removed from the work directory; it is made anew");
    attempts_->jobs().Invalidate();
    // The tracker runs again what a session held, map output included.
    if (loss == WorkDirectory::Loss::kTasksFiles)
      EndSession("its tasks' files are gone");
  }

  void OnFailure(const absl::Status& status) {
    // A tracker that is short of memory or threads refuses calls for a while.
    const bool may_pass = IsTransient(status) ||
                          (trying_since_ && absl::IsResourceExhausted(status));
    if (absl::IsNotFound(status) && session_) {
      EndSession("the tracker has given this worker up");
    } else if (absl::IsAlreadyExists(status) && trying_since_ && !session_) {
      LogWarning(status.message(),
                 ", so its work directory must be a copy; "
                 "taking a new ID");
      directory_->TakeNewId();
      call_at_ = Now();
    } else if (!may_pass && session_ && !session_->is_empty() &&
               !absl::IsUnauthenticated(status)) {
      // If the fault is not with what this session holds, registering shows it.
      EndSession(absl::StrCat("the tracker refuses this worker's report: ",
                              status.message()));
    } else if (!may_pass) {
      result_ = status;
    } else if (draining_ && !IsWorthWaitingFor()) {
      result_ = absl::OkStatus();  // There is no one to say goodbye to.
    } else {
      if (!std::exchange(failing_, true)) {
        LogWarning(status.message(), " (still trying)");
      }
      call_at_ = Now() + kRetryPause;
    }
  }

  // Whether a worker that is leaving should keep trying to reach its tracker.
  // Finished work waits for as long as a restart or a takeover should take.
  bool IsWorthWaitingFor() {
    if (stopping_ || !session_ || session_->is_empty()) return false;
    // An attempt that waits for the tracker, as a reduce does to hear of its
    // maps, would keep the worker here for ever.
    const bool is_working = std::ranges::any_of(
        session_->Running(),
        [this](const std::string& id) { return attempts_->IsWorking(id); });
    if (!failing_ || is_working) {
      give_up_at_ = Now() + kTrackerComeback;
    }
    give_up_at_ = std::min(give_up_at_, Now() + kTrackerComeback);
    return Now() < give_up_at_;
  }

  const WorkerOptions options_;
  Mailbox<Event> events_;
  std::optional<TaskUser> task_user_;
  std::unique_ptr<WorkDirectory> directory_;
  std::unique_ptr<Connection> connection_;
  std::optional<AttemptPool> attempts_;
  v1::ShuffleEndpoint shuffle_;
  std::optional<WorkerSession> session_;
  bool session_is_over_ = false;
  // When it first tried to register.
  std::optional<Time> trying_since_;
  // What keeps it from running tasks, or empty.
  DiskWatch::Problem problem_;

  Time call_at_ = Now();
  int64_t calls_ = 0;
  Duration max_wait_{};
  std::vector<v1::LogAnswer> log_answers_;
  bool failing_ = false;
  bool draining_ = false;
  bool stopping_ = false;
  Time give_up_at_ = kNever;
  std::optional<absl::Status> result_;
};

}  // namespace

std::unique_ptr<WorkerDaemon> WorkerDaemon::Create(WorkerOptions options) {
  return std::make_unique<Worker>(std::move(options));
}

}  // namespace jobtracker
