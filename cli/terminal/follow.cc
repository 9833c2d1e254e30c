#include "cli/terminal/follow.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/terminal/output.h"
#include "cli/terminal/progress.h"
#include "jobtracker/v1/admin_service.pb.h"
#include "proto/runners.h"
#include "proto/text/resources.h"
#include "storage/file_system.h"

namespace jobtracker::cli {
namespace {

constexpr Duration kReportInterval = std::chrono::seconds(1);

int64_t JobCounter(const v1::JobStatus& job, absl::string_view name) {
  for (const v1::Counter& counter : job.counters()) {
    if (counter.group() == "org.apache.hadoop.mapreduce.JobCounter" &&
        counter.name() == name) {
      return counter.value();
    }
  }
  return 0;
}

// The text as one word of a shell's command.
std::string ShellWord(const std::string& text) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("._-", c);
  };
  if (std::ranges::all_of(text, is_plain)) return text;
  return "'" + absl::StrReplaceAll(text, {{"'", R"('\'')"}}) + "'";
}

// Empty while its maps run.
std::string WhyStalled(Connection& tracker, const v1::JobStatus& job) {
  if (job.maps().running() > 0) return "";
  v1::ExplainJobRequest request;
  request.set_job_id(job.job_id());
  const auto explanation = tracker.Call<v1::JobExplanation>(
      request, {.retry_timeout = kReportInterval});
  return explanation.ok() ? DescribeWait(*explanation) : "";
}

}  // namespace

std::string DescribeTasks(const v1::JobStatus& job) {
  const auto describe = [](const v1::TaskCounts& tasks,
                           absl::string_view noun) {
    return absl::StrCat(tasks.succeeded(), " of ", Plural(tasks.total(), noun),
                        " done, ", tasks.running(), " running");
  };
  if (job.reduces().total() == 0) return describe(job.maps(), "map");
  return absl::StrCat(describe(job.maps(), "map"), "; ",
                      describe(job.reduces(), "reduce"));
}

absl::StatusOr<v1::JobStatus> GetJob(Connection& tracker, const std::string& id,
                                     Duration wait) {
  v1::GetJobRequest request;
  request.set_job_id(ToValidUtf8(id));
  request.set_wait_ms(wait.count());
  return tracker.Call<v1::JobStatus>(request, {.wait = wait});
}

absl::StatusOr<v1::JobExplanation> GetExplanation(Connection& tracker,
                                                  const std::string& id) {
  v1::ExplainJobRequest request;
  request.set_job_id(ToValidUtf8(id));
  return tracker.Call<v1::JobExplanation>(request);
}

absl::StatusOr<v1::JobStatus> FollowJob(Connection& tracker, v1::JobStatus job,
                                        Time deadline) {
  ProgressDisplay display;
  while (!HasEnded(job)) {
    const Duration left = std::max(deadline - Now(), Duration::zero());
    // Even with no time left, the tracker gets a moment to answer.
    const Duration patience =
        std::clamp(left, kReportInterval, CallOptions().retry_timeout);
    v1::GetJobRequest request;
    request.set_job_id(job.job_id());
    request.set_wait_ms(std::min(left, kReportInterval).count());
    absl::StatusOr<v1::JobStatus> latest = tracker.Call<v1::JobStatus>(
        request, {patience, Duration(request.wait_ms())});
    if (!latest.ok() && !IsTransient(latest.status())) return latest;
    if (latest.ok() && HasEnded(*latest)) return latest;
    if (latest.ok()) job = *latest;
    if (Now() >= deadline) break;
    display.Show(job, DescribeTasks(job),
                 latest.ok() ? WhyStalled(tracker, job)
                             : absl::StrCat(latest.status().message(),
                                            " (still waiting)"));
  }
  return job;
}

std::string AdviseOnMending(const v1::JobStatus& job) {
  if (!job.stopped_by().empty()) {
    return absl::StrCat(
        "\nTo see how to mend the chain: jobtracker job status ",
        job.stopped_by(),
        "\nTo take it up again as it is: jobtracker job retry ", job.job_id());
  }
  if (job.failed_task_id().empty() || job.runner() == kHadoopRunner) return "";
  if (absl::StrContains(job.failure(), kNotAsPlanned)) {
    return "\nA retry would keep the old splits, so submit the job anew.";
  }
  std::string advice = absl::StrCat(
      "\nTo run that task here: jobtracker job reproduce ", job.job_id(), " ",
      job.failed_task_id(), "\nTo run what did not succeed",
      job.files().empty() ? "" : ", once the script is mended",
      ": jobtracker job retry ", job.job_id());
  for (const std::string& name : job.files()) {
    absl::StrAppend(&advice, " --file ", ShellWord(name));
  }
  return advice;
}

absl::Status ReportEndAndAdvise(const v1::JobStatus& job) {
  const absl::Status end = ReportEnd(job);
  if (end.ok()) return end;
  return WithMessage(end, absl::StrCat(end.message(), AdviseOnMending(job)));
}

absl::Status ReportEnd(const v1::JobStatus& job) {
  for (const std::string& warning : job.warnings()) PrintWarning(warning);
  if (job.state() == v1::JOB_STATE_KILLED) {
    return absl::AbortedError(absl::StrCat(job.job_id(), " was killed"));
  }
  if (job.state() != v1::JOB_STATE_SUCCEEDED) {
    return absl::AbortedError(
        absl::StrCat(job.job_id(), " failed: ", job.failure()));
  }
  if (job.maps().total() == 0) {
    PrintWarning("the input was empty, so no map ran");
  }
  std::vector<std::string> facts = {Plural(job.maps().total(), "map")};
  // Locality is counted by attempt.
  if (const int64_t launched = JobCounter(job, "TOTAL_LAUNCHED_MAPS");
      launched > job.maps().total()) {
    facts[0] += " in " + Plural(launched, "attempt");
  }
  for (const auto& [counter, label] :
       {std::pair("DATA_LOCAL_MAPS", "node-local"),
        {"RACK_LOCAL_MAPS", "rack-local"},
        {"OFF_RACK_MAPS", "off-rack"}}) {
    if (const int64_t count = JobCounter(job, counter); count > 0) {
      facts.push_back(absl::StrCat(count, " ", label));
    }
  }
  for (const auto& [counter, noun, end] :
       {std::tuple("NUM_FAILED_MAPS", "attempt", " failed"),
        {"NUM_KILLED_MAPS", "attempt", " killed"},
        {"NUM_FAILED_REDUCES", "reduce attempt", " failed"},
        {"NUM_KILLED_REDUCES", "reduce attempt", " killed"}}) {
    if (const int64_t count = JobCounter(job, counter); count > 0) {
      facts.push_back(Plural(count, noun) + end);
    }
  }
  if (job.reduces().total() > 0) {
    facts.push_back(Plural(job.reduces().total(), "reduce"));
  }
  if (job.maps().failed() > 0) {
    facts.push_back(
        absl::StrCat(Plural(job.maps().failed(), "map"), " given up"));
  }
  for (const v1::Counter& counter : job.counters()) {
    if (counter.group().starts_with("org.apache.hadoop.")) continue;
    PrintToStderr(absl::StrCat("counter ", counter.group(), ",", counter.name(),
                               ": ", counter.value()));
  }
  if (const std::string usage = DescribeUsage(job.usage()); !usage.empty()) {
    PrintToStderr("used " + usage);
  }
  for (const std::string& advice : AdviseOnMemory(job)) PrintWarning(advice);
  PrintToStderr(absl::StrCat(
      job.job_id(), " succeeded in ",
      FormatDuration(Duration(job.finish_time_ms() - job.submit_time_ms())),
      ": ", absl::StrJoin(facts, ", ")));
  return absl::OkStatus();
}

absl::Status AnnounceJob(Connection& tracker, v1::JobStatus job,
                         AnnounceOptions options) {
  if (!options.json) PrintLine(job.job_id());
  RETURN_IF_ERROR(FlushStdout());
  if (const auto explanation = GetExplanation(tracker, job.job_id());
      explanation.ok()) {
    const std::string warning = IsStuck(*explanation)
                                    ? "warning: " + DescribeWait(*explanation)
                                    : DescribeMissingHosts(*explanation);
    if (!warning.empty()) PrintToStderr(warning);
  }
  if (options.wait) {
    ASSIGN_OR_RETURN(job, FollowJob(tracker, job));
  }
  if (options.json) PrintJson(job);
  return options.wait ? ReportEndAndAdvise(job) : absl::OkStatus();
}

}  // namespace jobtracker::cli
