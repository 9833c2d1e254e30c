#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/json.h"
#include "base/status.h"
#include "base/text.h"
#include "cli/commands/job_commands.h"
#include "cli/terminal/follow.h"
#include "cli/terminal/output.h"
#include "jobtracker/v1/admin_service.pb.h"
#include "proto/text/costs.h"

namespace jobtracker::cli {
namespace {

// Past this many, attempts are counted by reason and not listed.
constexpr size_t kAttemptsListed = 40;

void PrintWaiting(const v1::JobExplanation& explanation) {
  const v1::JobStatus& job = explanation.status();
  PrintLine(absl::StrCat(
      job.job_id(), " is ", ShortName(job.state()), ": ", DescribeTasks(job),
      "; ", job.maps().pending() + job.reduces().pending(), " waiting."));
  if (!job.failure().empty()) PrintLine(job.failure());
  for (const std::string& line : DescribeObstacles(explanation))
    PrintLine(line);
}

std::string DescribeAttempt(const v1::Attempt& attempt) {
  std::string line =
      absl::StrCat(attempt.attempt_id(), " ran on ", attempt.host(), ", ",
                   DescribePlacementInFull(attempt), ".");
  if (attempt.bytes_read() > 0) {
    absl::StrAppend(
        &line, " It read ", FormatSize(attempt.bytes_read()), ", and waited ",
        FormatDuration(Duration(attempt.read_wait_ms())), " for that.");
  }
  return line;
}

// Only the first few: `cluster workers` has all of them.
void PrintUnhealthyWorkers(Connection& tracker) {
  constexpr int kListed = 5;
  const auto page =
      tracker.Call<v1::ListWorkersResponse>(v1::ListWorkersRequest());
  if (!page.ok()) return;
  int listed = 0;
  for (const v1::WorkerStatus& worker : page->workers()) {
    if (worker.problem().empty() || ++listed > kListed) continue;
    PrintLine(absl::StrCat("A worker on ", worker.host(), " takes no tasks: ",
                           PrintableLine(worker.problem()), "."));
  }
}

}  // namespace

absl::Status ExplainJob(const JobFlags& flags, Connection& tracker) {
  ASSIGN_OR_RETURN(const v1::JobExplanation explanation,
                   GetExplanation(tracker, flags.job_id));
  ASSIGN_OR_RETURN(const v1::ListTasksRequest request, SelectTasks(flags));
  std::map<std::string, int64_t> counts;
  std::vector<std::string> lines;
  RETURN_IF_ERROR(tracker.ForEachPage<v1::ListTasksResponse>(
      request, [&](const v1::ListTasksResponse& page) {
        for (const v1::Task& task : page.tasks()) {
          for (const v1::Attempt& attempt : task.attempts()) {
            ++counts[DescribePlacement(attempt)];
            if (lines.size() > kAttemptsListed) continue;
            lines.push_back(DescribeAttempt(attempt));
          }
        }
        return absl::OkStatus();
      }));

  if (flags.json) {
    Json json = ToJson(explanation);
    json["why_waiting"] = DescribeWait(explanation);
    json["placements"] = counts;
    PrintBytes(ToText(json) + "\n");
    return absl::OkStatus();
  }
  PrintWaiting(explanation);
  if (explanation.wait_reason() != v1::JobExplanation::WAIT_REASON_NONE) {
    PrintUnhealthyWorkers(tracker);
  }
  const std::vector<std::string> costs = DescribeCosts(explanation);
  if (!costs.empty()) PrintLine("");
  for (const std::string& line : costs) PrintLine(line);
  if (!lines.empty()) PrintLine("");
  if (lines.size() <= kAttemptsListed) {
    for (const std::string& line : lines) PrintLine(line);
    return absl::OkStatus();
  }
  for (const auto& [why, count] : counts) {
    PrintLine(absl::StrCat(Plural(count, "attempt"), " ran ", why, "."));
  }
  PrintLine("For one task, add its number: jobtracker job explain ID TASK");
  return absl::OkStatus();
}

}  // namespace jobtracker::cli
