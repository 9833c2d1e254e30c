// The views of the web page that list jobs: the overview and the search.

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/text/message_json.h"
#include "server/convert/cluster_views.h"
#include "server/convert/job_views.h"
#include "server/web/job_activity.h"
#include "server/web/page_data.h"

namespace jobtracker {
namespace {

constexpr size_t kActiveJobsShown = 50;
constexpr size_t kEndedJobsShown = 20;
constexpr int kJobsFoundAtOnce = 50;
constexpr int kWorkersShown = 200;

using JobStatuses = std::vector<v1::JobStatus>;
using JobExplanations = std::vector<v1::JobExplanation>;

// Finds out why those of the jobs wait that run no task. That looks at every
// worker, so in a very large cluster it is done only for the first few.
JobExplanations ExplainIdleJobs(const Cluster& cluster, JobStatuses jobs) {
  int64_t looks_left = 100'000;
  JobExplanations explained;
  for (v1::JobStatus& status : jobs) {
    const JobInProgress* job =
        cluster.FindJob(ParseJobId(status.job_id()).value_or(JobId()));
    if (job != nullptr && !RunsTasks(status) && looks_left > 0) {
      looks_left -= std::ssize(cluster.workers().all()) +
                    std::ssize(job->location_names());
      explained.push_back(ExplanationOf(cluster, *job));
    } else {
      *explained.emplace_back().mutable_status() = std::move(status);
    }
  }
  return explained;
}

Json JobRows(const JobExplanations& jobs) {
  Json rows = Json::array();
  for (const v1::JobExplanation& job : jobs) {
    rows.push_back(StatusWithActivity(job));
  }
  return rows;
}

struct ActiveJobs {
  JobExplanations shown;
  size_t count = 0;
};

// Those that run tasks come first, and then the oldest. `user` is empty for
// every user's jobs.
ActiveJobs ActiveJobsOf(const Cluster& cluster, const std::string& user) {
  std::vector<const JobInProgress*> jobs;
  for (const auto& [id, scheduled] : cluster.jobs()) {
    const JobInProgress& job = scheduled->job();
    if (user.empty() || job.settings().user == user) jobs.push_back(&job);
  }
  std::ranges::stable_partition(jobs, [](const JobInProgress* job) {
    return !job->attempts().live().empty();
  });
  JobStatuses shown;
  for (const JobInProgress* job : jobs) {
    if (shown.size() == kActiveJobsShown) break;
    shown.push_back(LiveStatusOf(cluster, *job));
  }
  return {ExplainIdleJobs(cluster, std::move(shown)), jobs.size()};
}

// An empty slot is of no use on a worker that takes no tasks.
Json FreeSlotsOf(const Cluster& cluster) {
  const auto count = [&cluster](Resource slot) {
    int64_t free = 0;
    for (const Worker* worker : cluster.workers().accepting()) {
      free +=
          std::max<int64_t>(0, worker->capacity()[slot] - worker->used()[slot]);
    }
    return free;
  };
  return {{"map", count(Resource::kMapSlots)},
          {"reduce", count(Resource::kReduceSlots)}};
}

// What the overview needs of the event loop, which leaves the JSON to others.
struct ClusterSnapshot {
  v1::ClusterStatus cluster;
  Json free_slots;
  v1::ListQueuesResponse queues;
  v1::ListWorkersResponse workers;
  ActiveJobs active;
};

ClusterSnapshot TakeSnapshot(const Tracker& tracker, const std::string& user) {
  const Cluster& cluster = tracker.cluster();
  v1::ListWorkersRequest first;
  first.set_page_size(kWorkersShown);
  ClusterSnapshot snapshot = {StatusOf(cluster), FreeSlotsOf(cluster),
                              QueuesOf(cluster), WorkersOf(cluster, first),
                              ActiveJobsOf(cluster, user)};
  snapshot.cluster.set_store_error(
      ToValidUtf8(tracker.store_status().message()));
  return snapshot;
}

absl::StatusOr<v1::ListJobsRequest> ToSearch(const PageRequest& request) {
  v1::ListJobsRequest search;
  search.set_newest_first(true);
  search.set_name(request.Parameter("text"));
  search.set_user(request.Parameter("user"));
  search.set_before(request.Parameter("before"));
  const std::string states = request.Parameter("states");
  for (const absl::string_view name :
       absl::StrSplit(states, ',', absl::SkipEmpty())) {
    v1::JobState state = v1::JOB_STATE_UNSPECIFIED;
    if (!v1::JobState_Parse(absl::StrCat("JOB_STATE_", name), &state)) {
      return Invalid("'", name, "' is no state");
    }
    search.add_states(state);
  }
  return search;
}

}  // namespace

absl::StatusOr<Json> OverviewData(const PageRequest& request) {
  ASSIGN_OR_RETURN(const ClusterSnapshot now,
                   request.loop.Ask<ClusterSnapshot>([&](Tracker& tracker) {
                     return TakeSnapshot(tracker, request.lists.VisibleUser());
                   }));
  ASSIGN_OR_RETURN(JobStatuses last_ended,
                   request.lists.LastEnded(kEndedJobsShown));
  JobExplanations active = now.active.shown;
  JobExplanations ended;
  for (v1::JobStatus& job : last_ended) {
    // It may have ended since the snapshot.
    std::erase_if(active, [&job](const v1::JobExplanation& other) {
      return other.status().job_id() == job.job_id();
    });
    *ended.emplace_back().mutable_status() = std::move(job);
  }
  return Json{{"cluster", ToJson(now.cluster)},
              {"free_slots", now.free_slots},
              {"queues", ToJson(now.queues)["queues"]},
              {"workers", ToJson(now.workers)["workers"]},
              {"has_more_workers", !now.workers.next_page_token().empty()},
              {"longest_normal_silence_ms", kLongestNormalSilence.count()},
              {"active_jobs", JobRows(active)},
              {"more_active_jobs", now.active.count - now.active.shown.size()},
              {"ended_jobs", JobRows(ended)}};
}

absl::StatusOr<Json> SearchData(const PageRequest& request) {
  // After this many, the reader must ask to go on.
  constexpr int kMostPages = 50;
  ASSIGN_OR_RETURN(v1::ListJobsRequest search, ToSearch(request));
  JobStatuses found;
  for (int pages = 0; pages < kMostPages; ++pages) {
    search.set_page_size(kJobsFoundAtOnce - static_cast<int>(found.size()));
    ASSIGN_OR_RETURN(
        const v1::ListJobsResponse page,
        request.lists.Page(search, JobLists::Search::kNamesAndIds));
    found.insert(found.end(), page.jobs().begin(), page.jobs().end());
    search.set_page_token(page.next_page_token());
    if (search.page_token().empty() || found.size() == kJobsFoundAtOnce) break;
  }
  ASSIGN_OR_RETURN(const JobExplanations jobs,
                   request.loop.Ask<JobExplanations>([&](Tracker& tracker) {
                     return ExplainIdleJobs(tracker.cluster(),
                                            std::move(found));
                   }));
  return Json{{"jobs", JobRows(jobs)}, {"older", search.page_token()}};
}

}  // namespace jobtracker
