// The tasks of a Java job. Hadoop's own code runs them, in a JVM; the worker
// fetches their files and map output, and passes on leave to commit.

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/status.h"
#include "splitmeta/job_files.h"
#include "worker/hadoop/jvm_pool.h"
#include "worker/shuffle/fetcher.h"
#include "worker/task_runner.h"

namespace jobtracker {
namespace {

class HadoopRunner final : public TaskRunner {
 public:
  explicit HadoopRunner(const Assignment& task)
      : task_(task),
        pool_(*task.workshop.jvms),
        log_(task.workshop.logs, task.id, v1::LOG_STREAM_STDERR) {}

  absl::Status Run(v1::AttemptReport& result) override {
    const absl::StatusOr<jvm::Event> event = Begin();
    // The task waits, in its JVM, for leave to commit.
    if (event.ok() && event->has_commit_pending()) return absl::OkStatus();
    RETURN_IF_ERROR(End(event, result));
    if (task_.launch.kind() != v1::Launch::KIND_MAP ||
        task_.spec.reduce_count() == 0)
      return absl::OkStatus();
    return task_.workshop.map_outputs.Add(task_.id, task_.launch.shuffle_key(),
                                          task_.scratch);
  }

  absl::Status Commit(const v1::Commit& commit,
                      v1::AttemptReport& result) override {
    // Its committer found nothing to commit.
    if (has_ended_) return absl::OkStatus();
    jvm::Order order;
    *order.mutable_commit() = commit;
    return End(Ask(*jvm_->jvm, order), result);
  }

  // What it wrote goes with the job's commit or abort.
  void Discard() override {
    if (!std::exchange(has_ended_, true)) log_.Close();
  }

 private:
  absl::StatusOr<jvm::Event> Begin() {
    RETURN_IF_ERROR(task_.channel.WithoutTimeout([this]() -> absl::Status {
      ASSIGN_OR_RETURN(
          localized_, task_.job.Localize(std::bind_front(&AttemptChannel::Fetch,
                                                         &task_.channel),
                                         [this] { return Localize(); }));
      return absl::OkStatus();
    }));
    RETURN_IF_ERROR(MakeDirectories(task_.scratch));
    jvm::Order order;
    jvm::Order::Run& run = *order.mutable_run();
    *run.mutable_launch() = task_.launch;
    run.mutable_launch()->clear_ticket();
    run.mutable_launch()->clear_shuffle_key();
    run.set_directory(task_.scratch);
    run.set_split_file(task_.job.PathOf(kSplitFileName));

    const bool is_reduce = task_.launch.kind() == v1::Launch::KIND_REDUCE;
    if (is_reduce) {
      ASSIGN_OR_RETURN(const std::vector<FetchedOutput> outputs,
                       FetchMapOutputs(task_, task_.scratch));
      for (const auto& [attempt_id, segment] : outputs) {
        jvm::Order::Segment& added = *run.add_segments();
        added.set_attempt_id(attempt_id);
        added.set_file(segment.path);
        added.set_offset(segment.offset);
        added.set_size(segment.size);
        added.set_raw_size(segment.raw_size);
      }
      least_progress_ = kFetchProgress;
    }
    ASSIGN_OR_RETURN(
        jvm_, pool_.Take(task_.job, *localized_,
                         is_reduce ? localized_->reduce() : localized_->map()));
    return Ask(*jvm_->jvm, order);
  }

  absl::StatusOr<jvm::Localized> Localize() {
    jvm::Order order;
    jvm::Order::Localize& localize = *order.mutable_localize();
    *localize.mutable_spec() = task_.spec;
    localize.set_job_id(ToString(task_.id.task.job));
    localize.set_shipped(task_.job.PathOf(kShippedFilePrefix));
    localize.set_directory(task_.job.PathOf(kLocalizedDirectory));
    RETURN_IF_ERROR(RemoveTree(localize.directory()));
    RETURN_IF_ERROR(MakeDirectories(localize.directory()));
    ASSIGN_OR_RETURN(const std::unique_ptr<Jvm> jvm,
                     pool_.StartPlain(localize.directory()));
    ASSIGN_OR_RETURN(const jvm::Event event, Ask(*jvm, order));
    if (event.result().failure().empty()) return event.result().localized();
    return absl::UnknownError("cannot fetch the job's files: " +
                              event.result().failure());
  }

  absl::StatusOr<jvm::Event> Ask(Jvm& jvm, const jvm::Order& order) {
    task_.channel.OnStop([&jvm] { jvm.Kill(); });
    const absl::Cleanup forget = [this] { task_.channel.OnStop(nullptr); };
    return jvm.Ask(order,
                   {[this](absl::string_view text) { log_.Append(text); },
                    [this](const jvm::Event::Progress& progress) {
                      task_.channel.NoteProgress(
                          std::max(least_progress_, progress.fraction()));
                      task_.channel.SetStatus(progress.status());
                    }});
  }

  absl::Status End(const absl::StatusOr<jvm::Event>& event,
                   v1::AttemptReport& result) {
    has_ended_ = true;
    *result.mutable_stderr_tail() = log_.Close();
    if (!event.ok())
      return WithEndOfLog(event.status(), result.stderr_tail().data());
    if (!event->result().failure().empty())
      return absl::UnknownError(event->result().failure());
    *result.mutable_counters() = event->result().counters();
    // A stop that came as the task ended may be killing the JVM.
    if (localized_->reuse_jvms() && task_.channel.KeepAlive().ok())
      pool_.Return(std::move(jvm_));
    return absl::OkStatus();
  }

  const Assignment task_;
  JvmPool& pool_;
  LogWriter log_;
  const jvm::Localized* localized_ = nullptr;
  std::unique_ptr<TaskJvm> jvm_;
  double least_progress_ = 0;
  bool has_ended_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<TaskRunner>> MakeHadoopRunner(
    const Assignment& assignment) {
  if (assignment.workshop.jvms == nullptr)
    return Invalid("this worker has no --hadoop-classpath");
  return std::make_unique<HadoopRunner>(assignment);
}

}  // namespace jobtracker
