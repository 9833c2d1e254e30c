// What the web page asks for. Each answer is small, however large the cluster
// is.

#ifndef SERVER_WEB_PAGE_DATA_H_
#define SERVER_WEB_PAGE_DATA_H_

#include <string>

#include "absl/status/statusor.h"
#include "base/json.h"
#include "server/jobs/job_queries.h"

namespace jobtracker {

absl::StatusOr<Json> OverviewData(TrackerLoop& loop, JobQueries& jobs);
absl::StatusOr<Json> JobData(JobQueries& jobs, const std::string& job_id);
// The end of its standard error.
absl::StatusOr<Json> LogData(JobQueries& jobs, const std::string& attempt_id);

}  // namespace jobtracker

#endif  // SERVER_WEB_PAGE_DATA_H_
