#include "worker/worker.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/log.h"
#include "base/mailbox.h"
#include "base/mutex.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/columnar/helper.h"
#include "client/connection/access.h"
#include "worker/attempt/running_attempts.h"
#include "worker/declaration.h"
#include "worker/resources/host_limits.h"
#include "worker/session.h"
#include "worker/worker_context.h"

namespace jobtracker {
namespace {

constexpr Duration kRetryPause = std::chrono::milliseconds(100);
// On top of the time for which the tracker may hold a heartbeat unanswered.
constexpr Duration kCallTimeout = std::chrono::seconds(10);
constexpr Duration kLastHeartbeatTimeout = std::chrono::seconds(2);
// How long a tracker's restart or failover should take at most.
constexpr Duration kTrackerRecoveryTime = std::chrono::seconds(7);
constexpr int kMaxLogAnswers = 16;
// After a launch, the next heartbeat waits this long for an attempt to end.
// Very short tasks then take one heartbeat each, and not two.
constexpr Duration kShortTaskTime = std::chrono::milliseconds(10);
// While launches ahead keep the slots busy, results gather for this long, or
// until only a quarter of those launches is left.
constexpr Duration kResultsGatherTime = std::chrono::milliseconds(25);

// The worker's event loop: it calls the tracker, and starts and stops attempts
// as its session says. It runs on the thread that calls Run, to which other
// threads post events. Only an attempt hands its report in by itself, so that
// the next launch ahead starts without a wait for this thread.
class HeartbeatLoop final : public WorkerDaemon {
 public:
  explicit HeartbeatLoop(WorkerOptions options)
      : options_(std::move(options)) {}

  absl::Status Run() override {
    if (!options_.task_user.empty()) {
      ASSIGN_OR_RETURN(task_user_, TaskUser::Find(options_.task_user));
    }
    if (options_.owners.runs_as_owner && geteuid() != 0) {
      return absl::FailedPreconditionError(
          "only a worker started as root can run tasks as their owners");
    }
    ASSIGN_OR_RETURN(
        directory_,
        WorkDirectory::Claim(options_.work_dir, options_.host, task_user_,
                             options_.owners.runs_as_owner));
    std::optional<Time> wake_at = Now();
    while (wake_at) wake_at = RunIteration(*events_.Take(*wake_at));
    attempts_.reset();
    context_.reset();
    connection_.reset();
    return *exit_status_;
  }

  void Drain() override {
    events_.Push([this] { BeginShutdown(Mode::kDraining); });
  }

  void Stop() override {
    events_.Push([this] { BeginShutdown(Mode::kStopping); });
  }

 private:
  using Event = std::function<void()>;

  // Where the worker stands with the tracker. The states follow each other in a
  // circle.
  enum class State : uint8_t {
    // It has no session, and tries to connect and register.
    kRegistering,
    // It sends heartbeats, until the session is lost or of no more use.
    kInSession,
    // It makes no calls until the session's attempts have freed their slots.
    kEndingSession,
  };

  // What the operator has asked for, in any state. It only moves down the list.
  enum class Mode : uint8_t {
    kServing,
    // It exits once its attempts have finished, and their results are sent.
    kDraining,
    // The same, but it has killed them, and takes no more orders.
    kStopping,
  };

  // A time in which calls fail for a reason that may pass.
  struct Outage {
    // When a worker that is draining stops waiting for the tracker. kNever
    // until it drains.
    Time give_up_at;
  };

  // Returns when the next is due, or nothing if the worker is to exit.
  std::optional<Time> RunIteration(const std::vector<Event>& events) {
    const MutexLock lock(mutex_);
    for (const Event& event : events) event();
    if (!exit_status_ && Now() >= next_call_at_) MakeNextCall();
    if (!exit_status_) return next_call_at_;
    session_.reset();
    return std::nullopt;
  }

  void BeginShutdown(Mode mode) {
    mode_ = std::max(mode_, mode);
    if (mode == Mode::kStopping && session_) session_->StopAll();
    next_call_at_ = Now();
  }

  void EndSession(absl::string_view why) {
    if (state_ != State::kInSession) return;
    state_ = State::kEndingSession;
    LogWarning(why, "; starting over");
    ++latest_call_;  // An answer that is still on its way must start nothing.
    session_->StopAll();
    next_call_at_ = Now();
  }

  void MakeNextCall() {
    next_call_at_ = kNever;
    switch (state_) {
      case State::kInSession:
        SendHeartbeat();
        break;
      case State::kEndingSession:
        if (session_->IsBusy()) break;
        session_.reset();
        state_ = State::kRegistering;
        ConnectAndRegister();
        break;
      case State::kRegistering:
        ConnectAndRegister();
        break;
    }
  }

  void ConnectAndRegister() {
    if (mode_ != Mode::kServing) {
      exit_status_ = absl::OkStatus();
    } else if (const absl::Status status = Connect(); !status.ok()) {
      // The tracker may not have written its access file yet.
      OnFailure(absl::IsNotFound(status)
                    ? absl::UnavailableError(status.message())
                    : status);
    } else {
      Register();
    }
  }

  absl::Status Connect() {
    if (connection_ != nullptr) return absl::OkStatus();
    ConnectionOptions options = options_.connection;
    // A task might replace the access file.
    options.reads_file_once = task_user_ || options_.owners.runs_as_owner;
    ASSIGN_OR_RETURN(std::unique_ptr<Connection> connection,
                     Connection::Open(options));
    ASSIGN_OR_RETURN(
        const ServerAddresses addresses,
        ChooseServerAddresses(connection->access(), options.tracker,
                              options_.advertise));
    connection_ = std::move(connection);
    return PrepareForTasks(addresses);
  }

  // This follows the reading of the access file, which the task user cannot do.
  absl::Status PrepareForTasks(const ServerAddresses& addresses) {
    const std::string access_file =
        AccessFilePath(options_.connection.access_file);
    if (task_user_) RETURN_IF_ERROR(task_user_->Assume(access_file));
    if (options_.owners.runs_as_owner)
      RETURN_IF_ERROR(CheckIsOnlyRoots(access_file));
    if (const absl::Status status = directory_->Prepare(); !status.ok()) {
      return absl::FailedPreconditionError(absl::StrCat(
          status.message(), "; choose a --work-dir that tasks may enter"));
    }
    auto data = ServedData::Create(options_.data_directories, options_.owners);
    // Not kNotFound, which would be waited out.
    if (!data.ok()) {
      return absl::FailedPreconditionError(data.status().message());
    }
    Offer offer = options_.offer;
    if (offer.memory == 0) offer.memory = DefaultOfferedMemory();
    context_.emplace(
        WorkerContext::Setup{options_.host, options_.map_slots,
                             options_.reduce_slots, std::move(offer),
                             InheritedEnvironment(task_user_), *std::move(data),
                             ClaimCgroup(), options_.owners},
        *directory_, *connection_);
    if (!options_.owners.runs_as_owner) context_->processes().StartOne();
    if (!options_.is_private) {
      context_->WatchDisk({.on_problem = Posting(&HeartbeatLoop::OnDiskProblem),
                           .on_loss = Posting(&HeartbeatLoop::OnFilesLost)});
    }
    RETURN_IF_ERROR(context_->StartServer(addresses));
    return options_.hadoop_classpath.empty()
               ? absl::OkStatus()
               : context_->EnableJava(options_.hadoop_classpath);
  }

  // Null if there is none.
  std::unique_ptr<DelegatedCgroup> ClaimCgroup() const {
    if (options_.is_private) return nullptr;
    auto cgroup = DelegatedCgroup::Claim();
    if (cgroup.ok()) return *std::move(cgroup);
    LogInfo("limits are enforced by sampling, since ",
            cgroup.status().message());
    return nullptr;
  }

  // A callback for other threads, which has `handler` run on this one.
  template <typename T>
  std::function<void(T)> Posting(void (HeartbeatLoop::*handler)(const T&)) {
    return [this, handler](T value) {
      events_.Push([this, handler, value = std::move(value)] {
        (this->*handler)(value);
      });
    };
  }

  // `done(Response)` or OnFailure runs on this thread, unless a later call has
  // been started by then.
  template <typename Response, typename Done>
  void StartCall(const Connection::Message& request, Duration timeout,
                 Done done) {
    auto response = std::make_shared<Response>();
    const auto on_answer = [this, response, done, call = ++latest_call_,
                            sent = Now()](const absl::Status& status) {
      // Even a call that was superseded shows that the session was alive.
      if (status.ok()) context_->lease().Renew(sent);
      if (call != latest_call_) return;
      if (!status.ok()) {
        OnFailure(status);
        return;
      }
      if (std::exchange(outage_, std::nullopt)) LogInfo("the tracker is back");
      next_call_at_ = Now();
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
    Declare({.has_columnar_helper = CheckHasColumnarHelper().ok(),
             .has_hadoop = !options_.hadoop_classpath.empty()},
            info);
    context_->Describe(info);
    if (!first_register_at_) first_register_at_ = Now();
    request.set_trying_for_ms((Now() - *first_register_at_).count());
    StartCall<v1::RegisterResponse>(
        request, kCallTimeout, [this](const v1::RegisterResponse& response) {
          OnRegistered(response);
        });
  }

  void OnRegistered(const v1::RegisterResponse& response) {
    LogInfo("registered as ", options_.host, " with ",
            Plural(options_.map_slots, "map slot"), " and ",
            Plural(options_.reduce_slots, "reduce slot"),
            options_.owners.runs_as_owner ? "; jobs run as their owners" : "",
            "; map output is served at ",
            context_->shuffle_endpoint().address());
    max_wait_ = Duration(response.max_wait_ms());
    if (!options_.data_directories.empty() && response.data_key().empty()) {
      LogWarning("the tracker is too old for --data, so nothing is served");
    }
    context_->BeginSession(response);
    attempts_.emplace(response.session(), *context_, ReportCallbacks());
    session_.emplace(response.session(), options_.map_slots, *attempts_);
    state_ = State::kInSession;
  }

  void SendHeartbeat() {
    next_call_at_ = session_->GiveBackOverdue(Now());
    refill_threshold_ = 0;
    v1::HeartbeatRequest request = session_->NextRequest();
    const bool is_last = mode_ != Mode::kServing && !session_->IsBusy() &&
                         !session_->HasWaitingResults();
    request.set_draining(mode_ != Mode::kServing);
    request.set_leaving(is_last);
    request.set_problem(ToValidUtf8(disk_problem_.text));
    request.set_can_end_jobs(disk_problem_.can_end_jobs);
    for (const JobId& job : context_->map_outputs().jobs()) {
      if (request.held_jobs_size() == kMaxHeldJobs) break;
      request.add_held_jobs(ToString(job));
    }
    for (v1::LogAnswer& answer : std::exchange(log_answers_, {})) {
      *request.add_log_answers() = std::move(answer);
    }
    StartCall<v1::HeartbeatResponse>(
        request, is_last ? kLastHeartbeatTimeout : max_wait_ + kCallTimeout,
        [this, is_last](const v1::HeartbeatResponse& response) {
          if (is_last) {
            exit_status_ = absl::OkStatus();
          } else {
            OnHeartbeatAnswer(response);
          }
        });
  }

  void OnHeartbeatAnswer(const v1::HeartbeatResponse& response) {
    if (mode_ == Mode::kStopping) {
      // Acknowledgements still count: they make room for the last results.
      v1::HeartbeatResponse acknowledgements;
      *acknowledgements.mutable_acknowledged() = response.acknowledged();
      session_->Obey(acknowledgements);
      next_call_at_ = Now() + kRetryPause;
      return;
    }
    for (const std::string& ended : response.ended_jobs()) {
      context_->map_outputs().Drop(ParseJobId(ended).value_or(JobId()));
    }
    session_->Obey(response);
    refill_threshold_ = session_->launches_ahead() / 4;
    if (response.log_requests().empty() && session_->launches_ahead() > 0) {
      next_call_at_ = Now() + kResultsGatherTime;
    } else if (response.log_requests().empty() &&
               !response.launches().empty()) {
      next_call_at_ = Now() + kShortTaskTime;
    }
    for (const v1::LogRequest& wanted : response.log_requests()) {
      if (log_answers_.size() == kMaxLogAnswers) break;
      log_answers_.push_back(context_->logs().Answer(wanted));
    }
  }

  void OnFailure(const absl::Status& status) {
    // A tracker that is short of memory or threads refuses calls for a while.
    const bool may_pass =
        IsTransient(status) ||
        (first_register_at_ && absl::IsResourceExhausted(status));
    if (absl::IsNotFound(status) && session_) {
      EndSession("the tracker has given this worker up");
    } else if (absl::IsAlreadyExists(status) && first_register_at_ &&
               !session_) {
      LogWarning(status.message(),
                 ", so its work directory must be a copy; "
                 "taking a new ID");
      directory_->TakeNewId();
      next_call_at_ = Now();
    } else if (may_pass) {
      OnOutage(status);
    } else if (session_ && !session_->is_empty() &&
               !absl::IsUnauthenticated(status)) {
      // One of the session's reports may be the cause. If none is, registering
      // will fail too, and the worker then exits.
      EndSession(absl::StrCat("the tracker refuses this worker's report: ",
                              status.message()));
    } else {
      exit_status_ = status;
    }
  }

  void OnOutage(const absl::Status& status) {
    const bool is_new = !outage_;
    if (is_new) outage_ = Outage{kNever};
    if (mode_ != Mode::kServing && !ShouldWaitOut(*outage_)) {
      exit_status_ = absl::OkStatus();
      return;
    }
    if (is_new) LogWarning(status.message(), " (still trying)");
    next_call_at_ = Now() + kRetryPause;
  }

  // Whether a worker that is shutting down should keep calling the tracker. It
  // does while an attempt is at work, and for kTrackerRecoveryTime after that.
  bool ShouldWaitOut(Outage& outage) const {
    if (mode_ == Mode::kStopping || !session_ || session_->is_empty()) {
      return false;
    }
    // An attempt that waits for the tracker, as a reduce does to hear of its
    // maps, does not count: it would keep the worker here for ever.
    const bool is_working = std::ranges::any_of(
        session_->Running(),
        [this](const std::string& id) { return attempts_->IsWorking(id); });
    if (is_working || outage.give_up_at == kNever) {
      outage.give_up_at = Now() + kTrackerRecoveryTime;
    }
    return Now() < outage.give_up_at;
  }

  RunningAttempts::Callbacks ReportCallbacks() {
    const auto post = Posting(&HeartbeatLoop::OnAttemptReport);
    // A thread that acts as a job's owner must start no other, which would
    // inherit that.
    if (options_.owners.runs_as_owner) {
      return {.report = post, .start_failed = post};
    }
    return {.report = std::bind_front(&HeartbeatLoop::HandInReport, this),
            .start_failed = post};
  }

  // On the attempt's thread.
  void HandInReport(const v1::AttemptReport& report) {
    const MutexLock lock(mutex_);
    if (!session_) return;  // The worker is exiting.
    const Time wake_at = next_call_at_;
    OnAttemptReport(report);
    if (next_call_at_ < wake_at) events_.Push([] {});
  }

  void OnAttemptReport(const v1::AttemptReport& report) {
    session_->OnProgress(report);
    if (report.state() >= v1::ATTEMPT_STATE_SUCCEEDED) {
      attempts_->Forget(report.attempt_id());
    }
    next_call_at_ = session_->launches_ahead() > refill_threshold_
                        ? std::min(next_call_at_, Now() + kResultsGatherTime)
                        : Now();
  }

  void OnDiskProblem(const DiskWatch::Problem& problem) {
    if (problem.text.empty()) {
      LogInfo("the work directory is in order again");
    } else {
      LogWarning(problem.text, "; taking no tasks until that is over");
    }
    disk_problem_ = problem;
    if (session_) next_call_at_ = Now();
  }

  void OnFilesLost(const WorkDirectory::Loss& loss) {
    LogWarning("files were removed from the work directory; it is made anew");
    context_->jobs().Invalidate();
    // The tracker runs again what a session held, map output included.
    if (loss == WorkDirectory::Loss::kTasksFiles) {
      EndSession("its tasks' files are gone");
    }
  }

  const WorkerOptions options_;
  Mailbox<Event> events_;
  // Held by RunIteration and HandInReport, for all that follows.
  Mutex mutex_;
  std::optional<TaskUser> task_user_;
  std::unique_ptr<WorkDirectory> directory_;
  std::unique_ptr<Connection> connection_;
  std::optional<WorkerContext> context_;
  std::optional<RunningAttempts> attempts_;  // Those of the latest session.
  std::optional<WorkerSession> session_;     // None while registering.

  State state_ = State::kRegistering;
  Mode mode_ = Mode::kServing;
  std::optional<Outage> outage_;
  // Run returns once this is set.
  std::optional<absl::Status> exit_status_;

  // kNever while it waits for an answer or for an attempt.
  Time next_call_at_ = Now();
  // A result is sent at once if no more than so many launches are ahead. Zero
  // during a call, whose answer would be lost if another followed it.
  size_t refill_threshold_ = 0;
  int64_t latest_call_ = 0;
  std::optional<Time> first_register_at_;
  // How long the tracker may hold a heartbeat unanswered.
  Duration max_wait_{};

  // These two go into the next heartbeat.
  DiskWatch::Problem disk_problem_;
  std::vector<v1::LogAnswer> log_answers_;
};

}  // namespace

std::unique_ptr<WorkerDaemon> WorkerDaemon::Create(WorkerOptions options) {
  return std::make_unique<HeartbeatLoop>(std::move(options));
}

}  // namespace jobtracker
