#include "tests/simulation/faults/model_attempt.h"

#include <utility>

#include "base/status.h"
#include "storage/watched_file_system.h"
#include "tests/simulation/faults/model_hadoop.h"
#include "worker/commit/directory_committer.h"
#include "worker/commit/overwrite_committer.h"
#include "worker/commit/table_committer.h"

namespace jobtracker::faults {
namespace {

// A committer whose commit fails if its clean-up does, and stays failed.
class CleanUpInCommit final : public Committer {
 public:
  explicit CleanUpInCommit(Committer& real) : real_(real) {}

  absl::Status PrepareStep() override { return real_.PrepareStep(); }
  absl::Status PrepareTask() override { return real_.PrepareTask(); }
  absl::Status Fence(const v1::Commit& grant) override {
    return real_.Fence(grant);
  }
  absl::Status CommitTask() override { return real_.CommitTask(); }
  absl::Status SetUpJob() override { return real_.SetUpJob(); }
  absl::Status CommitJob() override {
    RETURN_IF_ERROR(real_.CommitJob());
    return real_.CleanUp();
  }
  absl::Status AbortJob() override { return real_.AbortJob(); }
  absl::Status CleanUp() override { return absl::OkStatus(); }
  absl::StatusOr<bool> RecoverCommit() override { return false; }
  bool IsRepeatable() const override { return true; }

 private:
  Committer& real_;
};

}  // namespace

ModelAttempt::ModelAttempt(Site& site, WorkerHooks hooks, v1::Launch launch)
    : site_(site),
      world_(site.world),
      hooks_(std::move(hooks)),
      launch_(std::move(launch)),
      id_(*ParseAttemptId(launch_.attempt_id())),
      job_(*site.jobs.at(id_.task.job)),
      feeds_reduces_(id_.task.type == TaskType::kMap &&
                     job_.spec.reduce_count() > 0) {}

ModelAttempt::~ModelAttempt() {
  *is_alive_ = false;
  if (thread_ && !thread_->is_done()) thread_->Resume();
}

void ModelAttempt::Start() {
  if (thread_) return;
  thread_.emplace([this] { Run(); });
  thread_->Resume();
}

void ModelAttempt::Grant(const v1::Commit& grant) {
  grant_ = grant;
  site_.revoked_attempts.insert(grant.revoked().begin(), grant.revoked().end());
  const bool is_task = IsMapOrReduce(id_.task.type);
  if (world_.sabotage == Sabotage::kUnfencedTask && is_task) {
    grant_->clear_revoked();
  }
  if (world_.sabotage == Sabotage::kUnfencedTableCommit && !is_task &&
      job_.output == ModelJob::Output::kTable) {
    grant_->clear_revoked();
  }
  if (world_.sabotage == Sabotage::kUnfencedOverwrite && !is_task &&
      job_.overwrites()) {
    grant_->clear_revoked();
  }
  last_progress_ = world_.now();
  Wake();
}

// A thread that has stalled notices only when it goes on.
void ModelAttempt::Stop() {
  is_stopped_ = true;
  Wake();
  Start();
}

void ModelAttempt::Describe(v1::AttemptReport& report) const {
  report.set_job_committed(job_committed_);
  report.set_elapsed_ms((world_.now() - start_).count());
  report.set_idle_ms(
      thread_ ? std::max(world_.now() - last_progress_, Duration()).count()
              : 0);
}

absl::StatusOr<v1::Commit> ModelAttempt::AwaitGrant(v1::AttemptReport pending) {
  pending.set_attempt_id(launch_.attempt_id());
  pending.set_state(v1::ATTEMPT_STATE_COMMIT_PENDING);
  pending.set_elapsed_ms((world_.now() - start_).count());
  // A JVM lives on, to commit.
  if (job_.spec.own_committer() && launch_.has_resources()) {
    *pending.mutable_resources() = launch_.resources();
  }
  Post(0, [this, pending] { hooks_.report(pending); });
  if (KeepAlive().ok()) {
    awaits_grant_ = true;
    thread_->Yield();
  }
  RETURN_IF_ERROR(KeepAlive());
  return *grant_;
}

void ModelAttempt::Run() {
  // A command reports progress all the while that it works.
  const int work =
      world_.dice.Below(job_.is_short && !world_.dice.Chance(0.01)
                            ? 8
                            : world_.dice.OneOf({20, 500, 2000, 9000}));
  const int millis = is_stopped_ || !IsMapOrReduce(id_.task.type) ? 10 : work;
  last_progress_ = world_.now() + Duration(millis);
  Sleep(millis);

  v1::AttemptReport result;
  result.set_attempt_id(launch_.attempt_id());
  result.set_elapsed_ms(millis);
  const int64_t limit = launch_.resources().memory_bytes();
  result.set_out_of_memory(limit > 0 && id_.task.index % 2 == 1 &&
                           limit < job_.odd_tasks_memory);
  const absl::Status status =
      result.out_of_memory() ? absl::ResourceExhaustedError("out of memory")
                             : Work(result);
  result.set_output_missing(IsOutputMissing(status));
  result.set_state(status.ok()   ? v1::ATTEMPT_STATE_SUCCEEDED
                   : is_stopped_ ? v1::ATTEMPT_STATE_KILLED
                                 : v1::ATTEMPT_STATE_FAILED);
  if (!*is_alive_) return;
  if (!status.ok()) world_.Trace(launch_.attempt_id(), ": ", status.message());
  world_.Require(!result.failure_is_permanent() || MayGiveUp(),
                 "progress: ", launch_.attempt_id(),
                 " gives the job up for no cause: ", status.message());
  const bool forgets_output =
      world_.sabotage == Sabotage::kCommittedMapOutput && grant_;
  if (status.ok() && feeds_reduces_ && !forgets_output) {
    hooks_.map_outputs.insert(launch_.attempt_id());
  }
  // Reporting destroys this object, so the callback is copied first.
  Post(0, [report = hooks_.report, result] { report(result); });
}

// What an attempt leaves half done must not make the next one fail. But an
// abort that meets faults can leave an empty output, which a retry refuses.
bool ModelAttempt::MayGiveUp() const {
  return job_.names_collide || job_.has_rival ||
         job_.output == ModelJob::Output::kHadoop ||
         (launch_.kind() == v1::Launch::KIND_JOB_SETUP && launch_.run() > 0) ||
         site_.revoked_attempts.contains(launch_.attempt_id());
}

absl::Status ModelAttempt::Work(v1::AttemptReport& result) {
  RETURN_IF_ERROR(KeepAlive());
  if (world_.Unlucky(job_.is_short ? 0.01 : 0.07))
    return absl::UnknownError("bad luck");
  if (launch_.kind() == v1::Launch::KIND_JOB_PLAN) return Plan();
  if (job_.output == ModelJob::Output::kNone ||
      (feeds_reduces_ && !job_.maps_commit)) {
    return absl::OkStatus();
  }
  const std::unique_ptr<FileSystem> fs =
      Watch(site_.output, [this] { return BeforeOperation(); });
  if (job_.output == ModelJob::Output::kHadoop) {
    return WorkOnHadoop(*fs, result);
  }
  if (job_.output == ModelJob::Output::kTable) return WorkOnTable(*fs, result);
  return WorkOnDirectory(*fs, result);
}

absl::Status ModelAttempt::Plan() {
  const auto answer =
      std::make_shared<absl::Status>(absl::UnavailableError(""));
  while (absl::IsUnavailable(*answer)) {
    RETURN_IF_ERROR(KeepAlive());
    world_.Send([&tracker = site_.find_tracker(), &job = job_, id = id_,
                 answer] {
      tracker.SubmitPlan(id, job, [answer](const absl::StatusOr<Done>& done) {
        *answer = done.status();
      });
    });
    last_progress_ = world_.now();
    Sleep(world_.dice.Between(10, 500));
  }
  return *answer;
}

absl::Status ModelAttempt::WorkOnHadoop(FileSystem& fs,
                                        v1::AttemptReport& result) {
  ModelHadoopCommitter committer(world_, fs, job_, launch_, id_);
  if (IsMapOrReduce(id_.task.type)) {
    ASSIGN_OR_RETURN(const std::string directory,
                     committer.MakeTaskDirectory());
    RETURN_IF_ERROR(WriteFiles(fs, directory));
  }
  return RunCommit(launch_, committer, *this, result);
}

absl::Status ModelAttempt::WorkOnDirectory(FileSystem& fs,
                                           v1::AttemptReport& result) {
  if (job_.overwrites()) {
    OverwriteCommitter overwrite(
        fs, [this] { return KeepAlive(); }, job_.spec, launch_, id_);
    RETURN_IF_ERROR(WriteTaskOutput(fs, overwrite.staging()));
    return Commit(overwrite, result);
  }
  DirectoryCommitter directory(
      fs, [this] { return KeepAlive(); }, job_.spec, launch_, id_);
  RETURN_IF_ERROR(WriteTaskOutput(fs, directory));
  return Commit(directory, result);
}

absl::Status ModelAttempt::WorkOnTable(FileSystem& fs,
                                       v1::AttemptReport& result) {
  const auto before_call = [this]() -> absl::Status {
    RETURN_IF_ERROR(KeepAlive());
    return BeforeOperation();
  };
  TableCommitter table(
      fs, [this] { return KeepAlive(); }, job_.spec, launch_, id_,
      [&] {
        return std::make_unique<ModelMetastore>(world_, job_.table,
                                                before_call);
      });
  RETURN_IF_ERROR(WriteTaskOutput(fs, table.scratch()));
  return Commit(table, result);
}

absl::Status ModelAttempt::WriteTaskOutput(FileSystem& fs,
                                           DirectoryCommitter& directory) {
  if (!IsMapOrReduce(id_.task.type)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const TaskDestination destination,
                   directory.BeginTask(hooks_.spare_fences));
  ASSIGN_OR_RETURN(const auto part, fs.CreateDraft(destination.part_path));
  // Only the part, which is then its standard output.
  if (const auto files = job_.FilesOf(id_);
      job_.output == ModelJob::Output::kDirectory && files.size() == 1) {
    return part->Write(files.begin()->second);
  }
  return WriteFiles(fs, directory.task_directory());
}

absl::Status ModelAttempt::WriteFiles(FileSystem& fs,
                                      const std::string& directory) {
  for (const auto& [name, content] : job_.FilesOf(id_)) {
    const std::string path = JoinPath(directory, name);
    if (ParentOf(path) != directory) {
      RETURN_IF_ERROR(fs.MakeDirectory(ParentOf(path)));
    }
    RETURN_IF_ERROR(fs.WriteAll(path, content));
  }
  if (!job_.leaves_stuck_file) return absl::OkStatus();
  return fs.WriteAll(JoinPath(ParentOf(directory), ModelOutput::kStuckFile),
                     "");
}

absl::Status ModelAttempt::Commit(Committer& committer,
                                  v1::AttemptReport& result) {
  CleanUpInCommit broken(committer);
  return RunCommit(
      launch_,
      world_.sabotage == Sabotage::kCleanUpInCommit ? broken : committer, *this,
      result);
}

absl::Status ModelAttempt::BeforeOperation() {
  const bool is_commit = launch_.kind() == v1::Launch::KIND_JOB_COMMIT;
  if (*is_alive_ &&
      world_.Unlucky(is_commit ? job_.commit_stall_rate : world_.stall_rate)) {
    const int millis =
        world_.dice.Below(world_.dice.OneOf({100, 4000, kLongestStallMillis}));
    const bool with_worker = world_.dice.Chance(0.5);
    world_.Trace(launch_.attempt_id(), with_worker ? " and its worker" : "",
                 " stall for ", millis);
    if (with_worker) hooks_.worker.Pause(millis);
    Sleep(millis);
  }
  if (*is_alive_ && world_.Unlucky(world_.stall_rate / 8)) {
    Post(0, hooks_.crash);
    thread_->Yield();
  }
  if (!*is_alive_) return absl::CancelledError("the worker is dead");
  jvm_is_dead_ |= JvmIsKilled();
  if (jvm_is_dead_) return absl::UnknownError("the JVM is dead");
  last_progress_ = world_.now();
  world_.Require(job_.output != ModelJob::Output::kHadoop || !grant_ ||
                     !site_.revoked_attempts.contains(launch_.attempt_id()),
                 "output: the JVM of ", launch_.attempt_id(),
                 " goes on committing after its grant has passed on");

  is_in_outage_ |=
      launch_.kind() == v1::Launch::KIND_JOB_ABORT && world_.Unlucky(0.02);
  if (is_in_outage_) {
    return world_.sabotage == Sabotage::kSwallowedError
               ? absl::NotFoundError("an outage")
               : absl::UnavailableError("an outage");
  }
  if (!world_.Unlucky(is_commit ? job_.commit_error_rate : 0.003)) {
    return absl::OkStatus();
  }
  return absl::UnavailableError("an outage");
}

absl::Status ModelAttempt::KeepAlive() {
  return is_stopped_ || !*is_alive_ ? absl::CancelledError("stopped")
                                    : absl::OkStatus();
}

// By its worker, or by the kernel when its lease has run out.
bool ModelAttempt::JvmIsKilled() const {
  if (job_.output != ModelJob::Output::kHadoop) return false;
  return is_stopped_ ||
         (grant_ && world_.sabotage != Sabotage::kNoLease &&
          world_.now() >= hooks_.lease_renewed + Duration(grant_->lease_ms()));
}

void ModelAttempt::Sleep(int millis) {
  Post(millis, [this] { thread_->Resume(); });
  thread_->Yield();
}

void ModelAttempt::Post(int millis, Action action) {
  world_.After(millis, hooks_.worker.InThisLife(
                           [is_alive = is_alive_, action = std::move(action)] {
                             if (*is_alive) action();
                           }));
}

void ModelAttempt::Wake() {
  if (std::exchange(awaits_grant_, false)) {
    Post(world_.dice.Below(20), [this] { thread_->Resume(); });
  }
}

}  // namespace jobtracker::faults
