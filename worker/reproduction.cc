#include "worker/reproduction.h"

#include <unistd.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/address.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/table_format.h"
#include "client/job_tokens.h"
#include "client/shipping.h"
#include "client/submit.h"
#include "proto/shipped_names.h"
#include "splitmeta/job_files.h"
#include "worker/attempt/attempt_process.h"
#include "worker/attempt/process_messages.h"
#include "worker/cache/shipped_files.h"
#include "worker/input/split_record.h"
#include "worker/shuffle/segment.h"

namespace jobtracker {
namespace {

// Reads a job's files as its user may. Their names have no prefix here.
class SubmittedFiles final : public JobFileSource {
 public:
  SubmittedFiles(Connection& tracker, std::string job_id)
      : tracker_(tracker), job_id_(std::move(job_id)) {}

  absl::StatusOr<v1::ReadJobFileResponse> Read(const std::string& file,
                                               int64_t offset,
                                               int64_t /*length*/) override {
    v1::ReadSubmittedFileRequest request;
    request.set_job_id(job_id_);
    request.set_file_name(file);
    request.set_offset(offset);
    const auto piece = tracker_.Call<v1::ReadSubmittedFileResponse>(request);
    if (absl::IsNotFound(piece.status())) {
      return Annotate("the tracker no longer has the job's files",
                      piece.status());
    }
    RETURN_IF_ERROR(piece.status());
    v1::ReadJobFileResponse response;
    response.set_data(piece->data());
    response.set_end_of_file(piece->end_of_file());
    return response;
  }

  absl::Status Await(absl::FunctionRef<bool()> is_done) override {
    while (!is_done()) {
    }
    return absl::OkStatus();
  }

 private:
  Connection& tracker_;
  const std::string job_id_;
};

// Plays the worker's part towards one attempt process.
class Reproduction {
  using Event = attempt_process::Event;
  using Order = attempt_process::Order;

 public:
  Reproduction(Connection& tracker, const ReproductionOptions& options,
               const v1::JobSpec& spec)
      : tracker_(tracker),
        options_(options),
        spec_(spec),
        source_(tracker, options.job_id),
        shipped_("", options.directory) {}

  absl::Status Run(const v1::JobSecrets& secrets) {
    RETURN_IF_ERROR(UseLocalFiles());
    ASSIGN_OR_RETURN(process_, AttemptProcess::Start(nullptr, {}));
    RETURN_IF_ERROR(process_->Prepare({}));
    job_ = DescribeJob(secrets);
    ASSIGN_OR_RETURN(Order order, PrepareOrder(options_.task));
    if (order.launch().kind() == v1::Launch::KIND_REDUCE) {
      RETURN_IF_ERROR(RunMapsFor(order));
    } else {
      ASSIGN_OR_RETURN(const InputSplit split,
                       FetchSplit(order.launch(), source_));
      options_.tell("input: " + Describe(split));
    }
    order.set_side_file_directory(JoinPath(options_.directory, "side-files"));
    RETURN_IF_ERROR(MakeDirectories(order.side_file_directory()));
    return Execute(std::move(order));
  }

 private:
  // A shipped file that is there already is not downloaded.
  absl::Status UseLocalFiles() {
    RETURN_IF_ERROR(MakeDirectories(shipped_.directory()));
    for (const std::string& path : options_.files) {
      ASSIGN_OR_RETURN(const v1::ShippedFile file,
                       DescribeShippedFile(path, /*with_digest=*/false));
      RETURN_IF_ERROR(CheckIsShipped(spec_, file.name()));
      const std::string copy = shipped_.PathOf(file.name());
      FileSystem& fs = LocalFileSystem();
      if (!file.is_directory()) {
        ASSIGN_OR_RETURN(const std::string bytes, fs.ReadAll(path, SIZE_MAX));
        RETURN_IF_ERROR(ReplaceFile(copy, bytes, 0555));
      } else if (symlink(fs.NativePath(fs.Qualify(path)).c_str(),
                         copy.c_str()) != 0) {
        return ErrnoError(copy);
      }
    }
    return absl::OkStatus();
  }

  Order::Job DescribeJob(const v1::JobSecrets& secrets) const {
    Order::Job job;
    *job.mutable_spec() = spec_;
    // The task may be away from its data here.
    job.mutable_spec()->clear_pin_maps();
    job.set_host(ThisHostName());
    *job.mutable_secrets() = secrets;
    AddVariables(InheritedEnvironment(std::nullopt),
                 *job.mutable_environment());
    job.set_spool_directory(options_.directory);
    job.set_table_plan_file(shipped_.PathOf(kTableInputFile));
    return job;
  }

  // The command gets the ID of the task's last attempt.
  absl::StatusOr<Order> PrepareOrder(const v1::Task& task) {
    const TaskId id = ParseTaskId(task.task_id()).value_or(TaskId());
    Order order;
    v1::Launch& launch = *order.mutable_launch();
    launch.set_attempt_id(task.attempts().empty()
                              ? ToString(AttemptId{id})
                              : task.attempts().rbegin()->attempt_id());
    launch.set_kind(id.type == TaskType::kMap ? v1::Launch::KIND_MAP
                                              : v1::Launch::KIND_REDUCE);
    launch.set_partition(id.index);
    *launch.mutable_split_index() = task.split_index();
    launch.mutable_split_index()->set_split_location(
        std::string(kSplitFileName));
    order.set_directory(JoinPath(options_.directory, task.task_id()));
    order.set_scratch(order.directory() + ".scratch");
    order.set_sort_memory(kSortMemory);
    RETURN_IF_ERROR(MakeDirectories(order.directory()));
    RETURN_IF_ERROR(MakeDirectories(order.scratch()));
    RETURN_IF_ERROR(shipped_.Link(spec_, source_, order.directory()));
    return order;
  }

  absl::Status RunMapsFor(Order& reduce) {
    options_.tell(absl::StrCat("making the reduce's input anew, by running ",
                               Plural(spec_.map_count(), "map"), " here"));
    v1::ListTasksRequest request;
    request.set_job_id(options_.job_id);
    return tracker_.ForEachPage<v1::ListTasksResponse>(
        request, [&](const v1::ListTasksResponse& page) -> absl::Status {
          for (const v1::Task& task : page.tasks()) {
            const bool is_map =
                ParseTaskId(task.task_id()).value_or(TaskId()).type ==
                TaskType::kMap;
            // The job may do without a map that has failed.
            if (!is_map || (task.state() == v1::TASK_STATE_FAILED &&
                            spec_.max_failed_maps_percent() > 0)) {
              continue;
            }
            RETURN_IF_ERROR(Annotate(task.task_id(), RunMapFor(task, reduce)));
          }
          return absl::OkStatus();
        });
  }

  absl::Status RunMapFor(const v1::Task& map, Order& reduce) {
    ASSIGN_OR_RETURN(Order order, PrepareOrder(map));
    const std::string output = JoinPath(order.scratch(), kMapOutputDirectory);
    RETURN_IF_ERROR(Execute(std::move(order)));
    ASSIGN_OR_RETURN(const std::string index,
                     ReadFile(JoinPath(output, kMapOutputIndex)));
    ASSIGN_OR_RETURN(const Segment segment,
                     DecodeIndex(index, reduce.launch().partition()));
    Order::Segment& added = *reduce.add_segments();
    added.set_path(JoinPath(output, kMapOutputFile));
    added.set_offset(segment.offset);
    added.set_size(segment.size);
    added.set_raw_size(segment.raw_size);
    return absl::OkStatus();
  }

  absl::Status Execute(Order order) {
    if (job_) *order.mutable_job() = *std::exchange(job_, std::nullopt);
    RETURN_IF_ERROR(process_->Send(order));
    while (true) {
      ASSIGN_OR_RETURN(const std::optional<Event> event, process_->Receive(-1));
      if (!event) continue;
      if (event->has_result()) return FromMessage(event->result().status());
      RETURN_IF_ERROR(Handle(*event));
    }
  }

  absl::Status Handle(const Event& event) {
    switch (event.kind_case()) {
      case Event::kStdoutData:
        return options_.print_stdout(event.stdout_data());
      case Event::kStderrData:
        options_.print_stderr(event.stderr_data());
        return absl::OkStatus();
      case Event::kReadSplitFile:
        return process_->Send(AnswerWith(source_.Read(
            std::string(kSplitFileName), event.read_split_file().offset(), 0)));
      case Event::kGetDataHost:
        return process_->Send(
            AnswerWith(LookUpDataHost(event.get_data_host().host())));
      default:
        return absl::OkStatus();
    }
  }

  absl::StatusOr<v1::DataHost> LookUpDataHost(const std::string& host) {
    v1::ListDataHostsRequest request;
    request.set_host(host);
    ASSIGN_OR_RETURN(const auto page,
                     tracker_.Call<v1::ListDataHostsResponse>(request));
    if (page.hosts().empty()) return absl::NotFoundError("no host " + host);
    return page.hosts(0);
  }

  static constexpr int64_t kSortMemory = 256 << 20;

  Connection& tracker_;
  const ReproductionOptions& options_;
  const v1::JobSpec& spec_;
  SubmittedFiles source_;
  ShippedFiles shipped_;
  // Until the process has been sent it.
  std::optional<Order::Job> job_;
  std::unique_ptr<AttemptProcess> process_;
};

}  // namespace

absl::Status ReproduceTask(Connection& tracker,
                           const ReproductionOptions& options) {
  ASSIGN_OR_RETURN(const v1::JobSpec spec,
                   ReadSubmittedSpec(tracker, options.job_id));
  if (!spec.has_command()) {
    return Invalid(options.job_id,
                   " is a Java job, and only a command can be reproduced");
  }
  ASSIGN_OR_RETURN(const bool is_own, IsCallersJob(tracker, options.job_id));
  if (!is_own) {
    return absl::PermissionDeniedError(absl::StrCat(
        "only ", spec.user(), " can reproduce ", options.job_id,
        ", since that runs the job's code with the caller's rights"));
  }
  ASSIGN_OR_RETURN(JobTokens tokens,
                   JobTokens::Fetch(tracker, spec, [](const std::string&) {}));
  const absl::Cleanup cancel = [&tokens] { tokens.Cancel(); };
  return Reproduction(tracker, options, spec).Run(tokens.secrets());
}

}  // namespace jobtracker
