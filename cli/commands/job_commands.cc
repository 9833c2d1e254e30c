#include "cli/commands/job_commands.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "base/clock.h"
#include "base/status.h"
#include "base/text.h"
#include "cli/exit_status.h"
#include "cli/terminal/follow.h"
#include "cli/terminal/output.h"
#include "client/chain.h"
#include "client/planning/job_request.h"
#include "proto/text/resources.h"
#include "splitmeta/ids.h"

namespace jobtracker::cli {
namespace {

std::string DescribeCounts(const v1::TaskCounts& counts) {
  return absl::StrCat(counts.total(), " in all: ", counts.succeeded(),
                      " succeeded, ", counts.running(), " running, ",
                      counts.pending(), " pending, ", counts.failed(),
                      " failed, ", counts.killed(), " killed");
}

void PrintStatus(const v1::JobStatus& job) {
  Table table;
  table.AddRow("job", job.job_id());
  table.AddRow("name", job.name());
  table.AddRow("user", job.user());
  table.AddRow("state", ShortName(job.state()));
  // Rounded up, it would say that the job is done.
  table.AddRow(
      "progress",
      FormatPercent(job.progress() < 1 ? std::min(job.progress(), 0.99) : 1));
  table.AddRow("queue", job.queue());
  table.AddRow("priority", ShortName(job.priority()));
  for (const auto& [label, value] :
       {std::pair("key", job.key()),
        {"after", absl::StrJoin(job.after(), ", ")},
        {"waits for", absl::StrJoin(job.waits_for(), ", ")},
        {"output", job.output()}}) {
    if (!value.empty()) table.AddRow(label, value);
  }
  table.AddRow("input", FormatSize(job.input_length()));
  table.AddRow("maps", DescribeCounts(job.maps()));
  if (job.reduces().total() > 0) {
    table.AddRow("reduces", DescribeCounts(job.reduces()));
  }
  if (const std::string usage = DescribeUsage(job.usage()); !usage.empty()) {
    table.AddRow("used", usage);
  }
  for (const std::string& advice : AdviseOnMemory(job)) {
    table.AddRow("memory", advice);
  }
  table.AddRow("submitted", FormatTime(job.submit_time_ms()));
  table.AddRow("finished", FormatTime(job.finish_time_ms()));
  table.Print();
  for (const std::string& warning : job.warnings()) PrintWarning(warning);
  if (!job.failure().empty()) {
    PrintLine("\n" + job.failure() + AdviseOnMending(job));
  }

  Table counters;
  const std::string* group = nullptr;
  for (const v1::Counter& counter : job.counters()) {
    if (group == nullptr || *group != counter.group()) {
      counters.Print();
      group = &counter.group();
      PrintLine("\n" + PrintableLine(*group));
    }
    counters.AddRow("", counter.name(), counter.value());
  }
  counters.Print();
}

std::string DescribeMemory(const v1::Attempt& attempt) {
  std::string peak = FormatSize(attempt.usage().peak_memory_bytes());
  if (attempt.memory_limit_bytes() == 0) return peak;
  return absl::StrCat(peak, " of ", FormatSize(attempt.memory_limit_bytes()));
}

void AddRows(const v1::Task& task, Table& table) {
  const std::string size = FormatSize(task.input_data_length());
  const std::string hosts =
      task.locations().empty() ? "-" : absl::StrJoin(task.locations(), ",");
  if (task.attempts().empty()) {
    table.AddRow(task.task_id(), "-", ShortName(task.state()), "-", "-", "-",
                 "-", "-", size, hosts);
  }
  for (const v1::Attempt& attempt : task.attempts()) {
    const std::string& id = attempt.attempt_id();
    const Duration time(attempt.finish_time_ms() - attempt.start_time_ms());
    table.AddRow(task.task_id(), id.substr(id.rfind('_') + 1),
                 ShortName(attempt.state()), attempt.host(),
                 ShortName(attempt.locality()),
                 attempt.finish_time_ms() == 0 ? "-" : FormatDuration(time),
                 FormatDuration(Duration(attempt.usage().cpu_ms())),
                 DescribeMemory(attempt), size, hosts,
                 attempt.message().substr(0, attempt.message().find('\n')));
  }
}

absl::Status Report(const JobFlags& flags, const v1::JobStatus& job,
                    absl::string_view message) {
  flags.json ? PrintJson(job)
             : PrintToStderr(absl::StrCat(job.job_id(), " ", message));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::ListTasksRequest> SelectTasks(const JobFlags& flags) {
  v1::ListTasksRequest request;
  request.set_job_id(ToValidUtf8(flags.job_id));
  if (flags.task.empty()) return request;
  std::optional<TaskId> task = ParseTaskId(flags.task);
  if (const auto attempt = ParseAttemptId(flags.task)) task = attempt->task;
  absl::string_view number = flags.task;
  const TaskType type =
      absl::ConsumePrefix(&number, "r") ? TaskType::kReduce : TaskType::kMap;
  if (int32_t index = 0; absl::SimpleAtoi(number, &index)) {
    task = {ParseJobId(flags.job_id).value_or(JobId()), type, index};
  }
  if (!task) {
    return Invalid(
        "'", flags.task,
        "' is not a task; give a map's number, such as 7, a reduce's, "
        "such as r7, or an ID");
  }
  request.set_task_id(ToString(*task));
  return request;
}

absl::Status ShowJob(const JobFlags& flags, Connection& tracker) {
  ASSIGN_OR_RETURN(const v1::JobStatus job, GetJob(tracker, flags.job_id));
  flags.json ? PrintJson(job) : PrintStatus(job);
  return absl::OkStatus();
}

absl::Status WaitForJob(const JobFlags& flags, Connection& tracker) {
  v1::JobStatus job;
  job.set_job_id(ToValidUtf8(flags.job_id));
  ASSIGN_OR_RETURN(
      job,
      FollowJob(tracker, job, flags.timeout ? Now() + *flags.timeout : kNever));
  if (job.state() == v1::JOB_STATE_UNSPECIFIED) {
    return absl::UnavailableError("the tracker has not answered in that time");
  }
  if (flags.json) PrintJson(job);
  if (HasEnded(job)) return ReportEndAndAdvise(job);
  return TimedOutError(absl::StrCat(job.job_id(), " is still going after ",
                                    FormatDuration(*flags.timeout), ": ",
                                    DescribeTasks(job)));
}

absl::Status ListTasks(const JobFlags& flags, Connection& tracker) {
  ASSIGN_OR_RETURN(const v1::ListTasksRequest request, SelectTasks(flags));
  JsonListPrinter json("tasks");
  Table table;
  table.AddRow("TASK", "ATTEMPT", "STATE", "HOST", "LOCALITY", "TIME", "CPU",
               "PEAK MEMORY", "INPUT", "DATA ON", "NOTE");
  RETURN_IF_ERROR(tracker.ForEachPage<v1::ListTasksResponse>(
      request, [&](const v1::ListTasksResponse& page) {
        for (const v1::Task& task : page.tasks()) {
          flags.json ? json.Add(ToText(ToJson(task))) : AddRows(task, table);
        }
        return absl::OkStatus();
      }));
  flags.json ? json.Finish() : table.Print();
  return absl::OkStatus();
}

absl::Status KillJob(const JobFlags& flags, Connection& tracker) {
  v1::KillJobRequest request;
  request.set_job_id(ToValidUtf8(flags.job_id));
  RETURN_IF_ERROR(tracker.Call<v1::JobStatus>(request).status());
  ASSIGN_OR_RETURN(const v1::JobStatus job,
                   GetJob(tracker, flags.job_id, std::chrono::seconds(5)));
  return Report(flags, job,
                HasEnded(job) ? "is killed"
                              : "is killed, and ends once a worker has cleaned "
                                "up its output");
}

absl::Status RetryJob(const JobFlags& flags, Connection& tracker) {
  ASSIGN_OR_RETURN(const v1::JobStatus job, GetJob(tracker, flags.job_id));
  const AnnounceOptions announce = {.wait = flags.wait, .json = flags.json};
  // So that a script can retry each job of a chain in turn.
  if (!job.retried_with().empty() && flags.files.empty() &&
      job.state() <= v1::JOB_STATE_SUCCEEDED) {
    PrintToStderr(absl::StrCat(job.job_id(), " was retried with ",
                               job.retried_with(), " already"));
    return AnnounceJob(tracker, job, announce);
  }
  ASSIGN_OR_RETURN(const RetriedChain chain,
                   RetryChain(tracker, job, flags.files, PrintWarning));
  if (!chain.others.empty()) {
    PrintToStderr("also retrying, of its chain: " +
                  absl::StrJoin(chain.others, ", "));
  }
  if (flags.files.empty() && job.maps().total() > 0) {
    PrintToStderr(
        "retrying with the splits and files that it had; to replace a script, "
        "add --file; if the input has changed, submit the job anew instead");
  }
  const int64_t kept = chain.job.maps().succeeded();
  if (!flags.files.empty() && kept > 0) {
    PrintToStderr(absl::StrCat("keeping what the old files made in ",
                               Plural(kept, "map"), " that succeeded"));
  }
  return AnnounceJob(tracker, chain.job, announce);
}

absl::Status SetPriority(const JobFlags& flags, Connection& tracker) {
  ASSIGN_OR_RETURN(const v1::Priority priority, ParsePriority(flags.priority));
  v1::SetJobPriorityRequest request;
  request.set_job_id(ToValidUtf8(flags.job_id));
  request.set_priority(priority);
  ASSIGN_OR_RETURN(const v1::JobStatus job,
                   tracker.Call<v1::JobStatus>(request));
  return Report(flags, job, "now has priority " + ShortName(job.priority()));
}

}  // namespace jobtracker::cli
