// The tasks of a Java job. Hadoop's own code runs them in a JVM, and the job's
// own OutputCommitter commits them there.

#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status.h"
#include "worker/attempt/task_runner.h"
#include "worker/hadoop/jvm_attempt.h"

namespace jobtracker {
namespace {

class HadoopRunner final : public TaskRunner, private Committer {
 public:
  explicit HadoopRunner(const Assignment& task) : task_(task) {}

  absl::Status Run(v1::AttemptReport& result) override {
    jvm_.emplace(task_, result);
    ASSIGN_OR_RETURN(first_answer_, jvm_->Run());
    if (!IsMapOrReduce(task_.id.task.type)) return absl::OkStatus();
    RETURN_IF_ERROR(CheckOutputIsThere());
    return committer() == nullptr ? KeepMapOutput() : absl::OkStatus();
  }

  // A task of the last phase needs a grant even if it has nothing to commit.
  Committer* committer() override {
    if (feeds_reduces() && !first_answer_.has_commit_pending()) return nullptr;
    return this;
  }

 private:
  absl::Status PrepareStep() override {
    return task_.launch.kind() == v1::Launch::KIND_JOB_COMMIT
               ? CheckOutputIsThere()
               : absl::OkStatus();
  }

  // The JVMs of the revoked attempts are dead, by their leases.
  absl::Status Fence(const v1::Commit& grant) override {
    grant_ = grant;
    return absl::OkStatus();
  }

  absl::Status CommitTask() override {
    if (!first_answer_.has_commit_pending()) return absl::OkStatus();
    jvm::Order order;
    *order.mutable_commit() = grant_;
    RETURN_IF_ERROR(Ask(order).status());
    return KeepMapOutput();
  }

  absl::Status SetUpJob() override {
    return Ask(jvm::Order::STEP_SET_UP).status();
  }
  absl::Status CommitJob() override {
    // An earlier attempt may have removed the directory that the set-up made.
    if (!grant_.job_commit_was_tried() ||
        !first_answer_.result().output_exists())
      RETURN_IF_ERROR(CheckOutputIsThere());
    return Ask(jvm::Order::STEP_COMMIT).status();
  }
  absl::Status AbortJob() override {
    return Ask(jvm::Order::STEP_ABORT).status();
  }
  // Hadoop's committers do that as part of the commit.
  absl::Status CleanUp() override { return absl::OkStatus(); }

  absl::StatusOr<bool> RecoverCommit() override {
    ASSIGN_OR_RETURN(const jvm::Event answer,
                     Ask(jvm::Order::STEP_CHECK_COMMITTED));
    return answer.result().job_committed();
  }
  bool IsRepeatable() const override {
    return first_answer_.result().commit_is_repeatable();
  }

  bool feeds_reduces() const {
    return task_.id.task.type == TaskType::kMap &&
           task_.spec.reduce_count() > 0;
  }

  absl::Status CheckOutputIsThere() const {
    const std::string& missing = first_answer_.result().missing_output();
    return missing.empty() ? absl::OkStatus() : OutputMissingError(missing);
  }

  absl::Status KeepMapOutput() {
    if (!feeds_reduces()) return absl::OkStatus();
    return task_.workshop.map_outputs.Add(task_.id, task_.launch.shuffle_key(),
                                          task_.scratch);
  }

  absl::StatusOr<jvm::Event> Ask(const jvm::Order& order) {
    return jvm_->AskUnderLease(order, Duration(grant_.lease_ms()));
  }
  absl::StatusOr<jvm::Event> Ask(jvm::Order::Step step) {
    jvm::Order order;
    order.set_step(step);
    return Ask(order);
  }

  const Assignment task_;
  std::optional<JvmAttempt> jvm_;
  jvm::Event first_answer_;
  v1::Commit grant_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<TaskRunner>> MakeHadoopRunner(
    const Assignment& assignment) {
  if (assignment.workshop.jvms == nullptr)
    return Invalid("this worker has no --hadoop-classpath");
  return std::make_unique<HadoopRunner>(assignment);
}

}  // namespace jobtracker
