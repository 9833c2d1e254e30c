#include "server/jobs/job_lists.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "base/status.h"
#include "proto/job_filter.h"
#include "server/convert/job_views.h"
#include "server/convert/views.h"
#include "server/store/records.h"

namespace jobtracker {
namespace {

using StatusById = std::map<JobId, v1::JobStatus>;

// For one page. The store's writes wait while the ledger is searched.
constexpr int kMostJobsExamined = 1000;

absl::StatusOr<JobRange> RangeOfRequest(const v1::ListJobsRequest& request) {
  JobRange range = {.user = request.user(),
                    .before = ParseJobId(request.before()),
                    .newest_first = request.newest_first()};
  if (!request.before().empty() && !range.before) {
    return Invalid("'", request.before(), "' is not a job's ID");
  }
  if (request.page_token().empty()) return range;
  const std::optional<JobId> last = ParseJobId(request.page_token());
  if (!last) return Invalid("bad page token");
  if (request.newest_first()) {
    range.before = std::min(*last, range.before.value_or(*last));
  } else {
    range.after = last;
  }
  return range;
}

// Only the scheduler knows which state a job is in before its end.
bool MayBeInWantedState(const JobUsage& job, const JobFilter& filter) {
  if (job.state == JobUsage::State::kEnded) {
    return filter.MatchesState(static_cast<v1::JobState>(job.job_state));
  }
  return filter.MatchesState(v1::JOB_STATE_PREP) ||
         filter.MatchesState(v1::JOB_STATE_RUNNING);
}

struct JobsForPage {
  std::vector<JobId> ids;
  // Where the next page goes on from, if there is one.
  std::optional<JobId> last_examined;
};

JobsForPage PickJobsForPage(
    const Ledger& ledger, const JobRange& range, int size,
    absl::FunctionRef<bool(const JobUsage&)> is_wanted) {
  JobsForPage picked;
  int examined = 0;
  bool has_more = false;
  ledger.ForEach(range, [&](const JobUsage& job) {
    const bool wanted = is_wanted(job);
    has_more = ++examined > kMostJobsExamined ||
               (wanted && std::ssize(picked.ids) == size);
    if (has_more) return false;
    if (wanted) picked.ids.push_back(job.id);
    picked.last_examined = job.id;
    return true;
  });
  if (!has_more) picked.last_examined.reset();
  return picked;
}

// Jobs with consecutive IDs are read together, which saves round trips to the
// database.
absl::Status AddStoredStatuses(Store& store, std::vector<JobId> ids,
                               StatusById& statuses) {
  std::ranges::sort(ids);
  const auto are_apart = [](const JobId& one, const JobId& next) {
    return one.tracker_start != next.tracker_start ||
           one.number != next.number - 1;
  };
  for (auto first = ids.begin(); first != ids.end();) {
    const auto last = std::min(std::adjacent_find(first, ids.end(), are_apart),
                               ids.end() - 1);
    const KeyRange keys = {records::HeadKey(*first),
                           KeyRange::Only(records::HeadKey(*last)).end};
    ASSIGN_OR_RETURN(const std::vector<Row> rows,
                     store.Scan(keys, static_cast<int>(last - first) + 1));
    for (const Row& row : rows) {
      const auto record = records::Parse<records::JobRecord>(row);
      const std::optional<JobId> id = records::JobOfKey(row.key);
      // One damaged job must not hide the rest.
      if (id && record.ok()) statuses[*id] = StatusOf(record->summary());
    }
    first = last + 1;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::ListJobsResponse> JobLists::Page(
    const v1::ListJobsRequest& request, Search search) {
  v1::ListJobsResponse page;
  ASSIGN_OR_RETURN(JobRange range, RangeOfRequest(request));
  if (const std::string only = VisibleUser(); !only.empty()) {
    if (!range.user.empty() && range.user != only) return page;
    range.user = only;
  }
  const JobFilter filter(request);
  JobsForPage picked =
      PickJobsForPage(loop_.store().ledger(), range,
                      PageSize(request.page_size()), [&](const JobUsage& job) {
                        return MayBeInWantedState(job, filter) &&
                               (filter.MatchesName(job.name) ||
                                (search == Search::kNamesAndIds &&
                                 filter.MatchesName(ToString(job.id))));
                      });
  if (picked.last_examined) {
    page.set_next_page_token(ToString(*picked.last_examined));
  }

  ASSIGN_OR_RETURN(std::vector<v1::JobStatus> jobs, StatusesOf(picked.ids));
  size_t bytes = 0;
  for (v1::JobStatus& job : jobs) {
    if (!filter.MatchesState(job.state())) continue;
    if (bytes > kPageBytes) {
      page.set_next_page_token(page.jobs().rbegin()->job_id());
      break;
    }
    bytes += job.ByteSizeLong();
    *page.add_jobs() = std::move(job);
  }
  return page;
}

absl::StatusOr<std::vector<v1::JobStatus>> JobLists::LastEnded(size_t most) {
  ASSIGN_OR_RETURN(
      std::vector<v1::JobStatus> jobs,
      StatusesOf(loop_.store().ledger().LastEnded(VisibleUser(), most)));
  // One may just have been retried.
  std::erase_if(jobs, [](const v1::JobStatus& job) {
    return job.state() < v1::JOB_STATE_SUCCEEDED;
  });
  return jobs;
}

std::string JobLists::VisibleUser() const {
  return caller_.role() == v1::ROLE_ADMIN ? "" : caller_.name();
}

absl::StatusOr<std::vector<v1::JobStatus>> JobLists::StatusesOf(
    std::span<const JobId> ids) {
  // The scheduler comes first. A job that has left it by then has its end in
  // the store, so no status is older than this call.
  std::vector<JobId> stored;
  ASSIGN_OR_RETURN(StatusById statuses,
                   loop_.Ask<StatusById>([&](Tracker& tracker) {
                     StatusById live;
                     for (const JobId& id : ids) {
                       if (const auto* job = tracker.cluster().FindJob(id)) {
                         live[id] = LiveStatusOf(tracker.cluster(), *job);
                       } else {
                         stored.push_back(id);
                       }
                     }
                     return live;
                   }));
  RETURN_IF_ERROR(AddStoredStatuses(store_, std::move(stored), statuses));
  std::vector<v1::JobStatus> jobs;
  for (const JobId& id : ids) {
    if (auto node = statuses.extract(id)) {
      jobs.push_back(std::move(node.mapped()));
    }
  }
  return jobs;
}

}  // namespace jobtracker
