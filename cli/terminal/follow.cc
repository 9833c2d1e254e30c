#include "cli/terminal/follow.h"

#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/text.h"
#include "cli/terminal/output.h"
#include "cli/terminal/progress.h"
#include "jobtracker/v1/admin_service.pb.h"
#include "proto/text/resources.h"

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

// Empty while its maps run.
std::string WhyStalled(Connection& tracker, const v1::JobStatus& job) {
  if (job.maps().running() > 0) return "";
  const auto explanation = GetExplanation(tracker, job.job_id());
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

absl::StatusOr<v1::JobStatus> FollowJob(Connection& tracker,
                                        v1::JobStatus job) {
  ProgressDisplay display;
  while (!HasEnded(job)) {
    absl::StatusOr<v1::JobStatus> latest =
        GetJob(tracker, job.job_id(), kReportInterval);
    if (!latest.ok() && !IsTransient(latest.status())) return latest;
    if (latest.ok() && HasEnded(*latest)) return latest;
    if (latest.ok()) job = *latest;
    display.Show(job, DescribeTasks(job),
                 latest.ok() ? WhyStalled(tracker, job)
                             : absl::StrCat(latest.status().message(),
                                            " (still waiting)"));
  }
  return job;
}

absl::Status ReportEnd(const v1::JobStatus& job) {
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
    using E = v1::JobExplanation;
    const E::WaitReason reason = explanation->wait_reason();
    const bool is_stuck = reason == E::WAIT_REASON_NO_WORKERS ||
                          reason == E::WAIT_REASON_NO_RUNNER ||
                          reason == E::WAIT_REASON_MISSING_HOSTS ||
                          reason == E::WAIT_REASON_TOO_FEW_SLOTS ||
                          reason == E::WAIT_REASON_NO_ENFORCEMENT ||
                          reason == E::WAIT_REASON_NO_LABELS ||
                          reason == E::WAIT_REASON_TOO_FEW_RESOURCES ||
                          reason == E::WAIT_REASON_WORKER_NOT_ACCEPTING ||
                          reason == E::WAIT_REASON_NO_REDUCE_SLOTS;
    const std::string warning = is_stuck
                                    ? "warning: " + DescribeWait(*explanation)
                                    : DescribeMissingHosts(*explanation);
    if (!warning.empty()) PrintToStderr(warning);
  }
  if (options.wait) {
    ASSIGN_OR_RETURN(job, FollowJob(tracker, job));
  }
  if (options.json) PrintJson(job);
  return options.wait ? ReportEnd(job) : absl::OkStatus();
}

}  // namespace jobtracker::cli
