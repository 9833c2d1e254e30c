#include "server/web/page_data.h"

#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/text/costs.h"
#include "proto/text/message_json.h"
#include "proto/text/reasons.h"
#include "proto/text/resources.h"
#include "server/convert/views.h"

namespace jobtracker {
namespace {

constexpr size_t kJobsShown = 50;
constexpr int kWorkersShown = 200;
constexpr size_t kLogBytesShown = 64 << 10;

Json AttemptsAsJson(const std::vector<v1::Attempt>& attempts) {
  Json list = Json::array();
  for (const v1::Attempt& attempt : attempts) {
    list.push_back(ToJson(attempt));
    list.back()["placement"] = DescribePlacementInFull(attempt);
  }
  return list;
}

}  // namespace

absl::StatusOr<Json> OverviewData(TrackerLoop& loop, JobQueries& jobs) {
  v1::ClusterStatus cluster;
  v1::ListQueuesResponse queues;
  v1::ListWorkersResponse workers;
  RETURN_IF_ERROR(loop.Ask<Done>([&](Tracker& tracker) {
                        cluster = StatusOf(tracker.cluster());
                        cluster.set_store_error(
                            ToValidUtf8(tracker.store_status().message()));
                        queues = QueuesOf(tracker.cluster());
                        v1::ListWorkersRequest first;
                        first.set_page_size(kWorkersShown);
                        workers = WorkersOf(tracker.cluster(), first);
                        return Done();
                      })
                      .status());
  ASSIGN_OR_RETURN(const v1::ListJobsResponse current,
                   jobs.Current(kJobsShown));
  return Json{{"now", ToMillis(Now())},
              {"cluster", ToJson(cluster)},
              {"queues", ToJson(queues)["queues"]},
              {"workers", ToJson(workers)["workers"]},
              {"has_more_workers", !workers.next_page_token().empty()},
              {"jobs", ToJson(current)["jobs"]},
              {"jobs_shown", kJobsShown}};
}

absl::StatusOr<Json> JobData(JobQueries& jobs, const std::string& job_id) {
  ASSIGN_OR_RETURN(const JobId id, jobs.Authorize(job_id));
  ASSIGN_OR_RETURN(const v1::JobExplanation explanation, jobs.Explanation(id));
  ASSIGN_OR_RETURN(const RecentAttempts attempts, jobs.Attempts(id));
  return Json{{"now", ToMillis(Now())},
              {"job", ToJson(explanation.status())},
              {"obstacles", DescribeObstacles(explanation)},
              {"usage", DescribeUsage(explanation.status().usage())},
              {"advice", AdviseOnMemory(explanation.status())},
              {"costs", DescribeCosts(explanation)},
              {"attempts", AttemptsAsJson(attempts.latest)},
              {"are_all_attempts", attempts.are_all},
              {"failed", AttemptsAsJson(attempts.failed)},
              {"failures", attempts.failures}};
}

absl::StatusOr<Json> LogData(JobQueries& jobs, const std::string& attempt_id) {
  v1::ReadLogRequest request;
  request.set_attempt_id(attempt_id);
  std::string text;
  // A task that keeps logging never comes to an end.
  constexpr int kMostPieces = 20;
  for (int pieces = 0; pieces < kMostPieces; ++pieces) {
    ASSIGN_OR_RETURN(const v1::ReadLogResponse piece, jobs.Log(request));
    const v1::LogChunk& chunk = piece.chunk();
    if (chunk.offset() != request.offset()) text.clear();
    text += chunk.data();
    text.erase(0, text.size() - std::min(text.size(), kLogBytesShown));
    request.set_offset(chunk.offset() + std::ssize(chunk.data()));
    if (piece.complete() || chunk.data().empty()) break;
  }
  return Json{{"text", PrintableText(text)},
              {"is_whole", request.offset() == std::ssize(text)}};
}

}  // namespace jobtracker
