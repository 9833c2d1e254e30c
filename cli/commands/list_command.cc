#include "cli/commands/list_command.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/text.h"
#include "cli/terminal/output.h"
#include "proto/job_filter.h"
#include "splitmeta/ids.h"

namespace jobtracker::cli {
namespace {

class JobListPrinter {
 public:
  explicit JobListPrinter(bool as_json) : as_json_(as_json) {
    table_.AddRow("JOB", "STATE", "MAPS", "REDUCES", "USER", "QUEUE",
                  "PRIORITY", "SUBMITTED", "NAME");
  }

  void Add(const v1::JobStatus& job) {
    if (as_json_) {
      json_.Add(ToText(ToJson(job)));
      return;
    }
    table_.AddRow(
        job.job_id(), ShortName(job.state()),
        absl::StrCat(job.maps().succeeded(), "/", job.maps().total()),
        absl::StrCat(job.reduces().succeeded(), "/", job.reduces().total()),
        job.user(), job.queue(), ShortName(job.priority()),
        FormatTime(job.submit_time_ms()), job.name());
  }

  void Finish() { as_json_ ? json_.Finish() : table_.Print(); }

 private:
  const bool as_json_;
  JsonListPrinter json_{"jobs"};
  Table table_;
};

absl::StatusOr<v1::ListJobsRequest> ToListRequest(const JobListFlags& flags) {
  v1::ListJobsRequest request;
  for (const std::string& text : flags.states) {
    ASSIGN_OR_RETURN(const v1::JobState state, ParseJobState(text));
    request.add_states(state);
  }
  request.set_name(ToValidUtf8(flags.name));
  request.set_user(ToValidUtf8(flags.user));
  request.set_before(flags.before);
  return request;
}

JobId IdOfListedJob(const v1::JobStatus& job) {
  return ParseJobId(job.job_id()).value_or(JobId());
}

// A tracker of release 0.1 ignores what the request asks for.
bool IsAskedFor(const v1::JobStatus& job, const v1::ListJobsRequest& request) {
  const std::optional<JobId> before = ParseJobId(request.before());
  return JobFilter(request).Matches(job) &&
         (!before || IdOfListedJob(job) < *before);
}

// The newest `count` jobs that the request asks for.
absl::StatusOr<std::map<JobId, v1::JobStatus>> FindNewestJobs(
    v1::ListJobsRequest request, int count, Connection& tracker) {
  constexpr int kSmallestPage = 100;
  request.set_newest_first(true);
  request.set_page_size(std::max(count, kSmallestPage));
  std::map<JobId, v1::JobStatus> newest;
  // A tracker of release 0.1 sends the oldest first all the same, and then the
  // whole list must be read.
  bool comes_newest_first = false;
  do {
    ASSIGN_OR_RETURN(const auto page,
                     tracker.Call<v1::ListJobsResponse>(request));
    for (const v1::JobStatus& job : page.jobs()) {
      if (!IsAskedFor(job, request)) continue;
      const JobId id = IdOfListedJob(job);
      comes_newest_first |= !newest.empty() && id < newest.begin()->first;
      newest[id] = job;
      if (std::ssize(newest) > count) newest.erase(newest.begin());
    }
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty() &&
           !(comes_newest_first && std::ssize(newest) == count));
  return newest;
}

absl::Status ListNewestJobs(const JobListFlags& flags,
                            const v1::ListJobsRequest& request,
                            Connection& tracker) {
  // One more tells whether there is a page before this one.
  ASSIGN_OR_RETURN(auto jobs,
                   FindNewestJobs(request, flags.limit + 1, tracker));
  const bool has_older = std::ssize(jobs) > flags.limit;
  if (has_older) jobs.erase(jobs.begin());
  JobListPrinter printer(flags.json);
  for (const auto& [id, job] : jobs) printer.Add(job);
  printer.Finish();
  if (!has_older) return absl::OkStatus();
  RETURN_IF_ERROR(FlushStdout());
  PrintToStderr("for older jobs: --before " + ToString(jobs.begin()->first));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::JobState> ParseJobState(absl::string_view text) {
  v1::JobState state = v1::JOB_STATE_UNSPECIFIED;
  v1::JobState_Parse("JOB_STATE_" + absl::AsciiStrToUpper(text), &state);
  if (state != v1::JOB_STATE_UNSPECIFIED) return state;
  return Invalid("'", text,
                 "' is no state; use PREP, RUNNING, SUCCEEDED, FAILED or "
                 "KILLED");
}

absl::Status ListJobs(const JobListFlags& flags, Connection& tracker) {
  ASSIGN_OR_RETURN(const v1::ListJobsRequest request, ToListRequest(flags));
  if (flags.limit > 0) return ListNewestJobs(flags, request, tracker);
  JobListPrinter printer(flags.json);
  RETURN_IF_ERROR(tracker.ForEachPage<v1::ListJobsResponse>(
      request, [&](const v1::ListJobsResponse& page) {
        for (const v1::JobStatus& job : page.jobs()) {
          if (IsAskedFor(job, request)) printer.Add(job);
        }
        return absl::OkStatus();
      }));
  printer.Finish();
  return absl::OkStatus();
}

}  // namespace jobtracker::cli
