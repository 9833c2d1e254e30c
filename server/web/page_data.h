// What the web page asks for. Each answer is small, however large the cluster
// is and however long its history.

#ifndef SERVER_WEB_PAGE_DATA_H_
#define SERVER_WEB_PAGE_DATA_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "base/json.h"
#include "server/core/calls/parked_heartbeats.h"
#include "server/jobs/job_lists.h"
#include "server/jobs/job_queries.h"

namespace jobtracker {

// A worker that is silent for longer is no longer shown as well, though it has
// not expired. One that is well calls again as soon as it is answered.
inline constexpr Duration kLongestNormalSilence =
    ParkedHeartbeats::kLongestWait + std::chrono::seconds(2);

// One request of the page's, and what answers it within the caller's rights.
struct PageRequest {
  // Empty if the query string lacks it.
  std::string Parameter(const std::string& name) const {
    const auto found = parameters.find(name);
    return found == parameters.end() ? "" : found->second;
  }

  TrackerLoop& loop;
  JobQueries& jobs;
  JobLists& lists;
  const std::map<std::string, std::string>& parameters;
};

// These two are in list_data.cc.
absl::StatusOr<Json> OverviewData(const PageRequest& request);
// The newest jobs that have `text` in their name or ID, are in one of `states`,
// belong to `user` and come `before` an ID. Each of those is optional.
absl::StatusOr<Json> SearchData(const PageRequest& request);

// These two are in job_data.cc.
// The job `id`. A page that already shows the end of a run names that run in
// `ended_run`, and gets only {"is_unchanged": true} unless there is a new one.
absl::StatusOr<Json> JobData(const PageRequest& request);
// The end of what the attempt `id` has written to its standard error from
// `offset` on.
absl::StatusOr<Json> LogData(const PageRequest& request);

}  // namespace jobtracker

#endif  // SERVER_WEB_PAGE_DATA_H_
