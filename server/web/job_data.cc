// The views of the web page that show one job: its page, and a log.

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/text/costs.h"
#include "proto/text/message_json.h"
#include "proto/text/reasons.h"
#include "proto/text/resources.h"
#include "server/convert/job_views.h"
#include "server/web/job_activity.h"
#include "server/web/page_data.h"

namespace jobtracker {
namespace {

constexpr size_t kLogBytesShown = 64 << 10;

Json AttemptsAsJson(const std::vector<v1::Attempt>& attempts) {
  Json list = Json::array();
  for (const v1::Attempt& attempt : attempts) {
    list.push_back(ToJson(attempt));
    list.back()["placement"] = DescribePlacementInFull(attempt);
  }
  return list;
}

// The values are text, since JavaScript rounds numbers past 2^53.
Json CountersAsJson(const v1::JobStatus& job) {
  Json list = Json::array();
  for (const v1::Counter& counter : job.counters()) {
    list.push_back({{"group", counter.group()},
                    {"name", counter.name()},
                    {"value", absl::StrCat(counter.value())}});
  }
  return list;
}

// The explanation also describes the cluster as it is now, which is no obstacle
// to a job that has nothing left to start.
std::vector<std::string> PresentObstacles(
    const v1::JobExplanation& explanation) {
  const v1::JobStatus& job = explanation.status();
  if (explanation.wait_reason() == v1::JobExplanation::WAIT_REASON_NONE &&
      job.maps().pending() + job.reduces().pending() == 0) {
    return {};
  }
  return DescribeObstacles(explanation);
}

// An attempt counts as running until its worker expires, even if that is dead.
std::set<std::string> UnreachableHostsOf(const Cluster& cluster,
                                         const JobId& id) {
  std::set<std::string> hosts;
  const JobInProgress* job = cluster.FindJob(id);
  if (job == nullptr) return hosts;
  for (const Attempt* attempt : job->attempts().live()) {
    const Worker* worker = cluster.workers().Find(attempt->worker->session);
    if (worker == nullptr || !worker->reachable() ||
        cluster.now() - worker->last_heard() > kLongestNormalSilence) {
      hosts.insert(attempt->worker->host);
    }
  }
  return hosts;
}

// How many bytes at the end of `text` are only the start of a character.
size_t CutCharacterLength(absl::string_view text) {
  constexpr size_t kLongestStart = 3;
  for (size_t length = 1; length <= std::min(kLongestStart, text.size());
       ++length) {
    const absl::string_view end = text.substr(text.size() - length);
    const bool starts_character = static_cast<unsigned char>(end[0]) >= 0xC0;
    if (starts_character) return CharacterLength(end) == 0 ? length : 0;
  }
  return 0;
}

}  // namespace

absl::StatusOr<Json> JobData(const PageRequest& request) {
  JobQueries& jobs = request.jobs;
  ASSIGN_OR_RETURN(const JobId id, jobs.Authorize(request.Parameter("id")));
  if (int run = 0; absl::SimpleAtoi(request.Parameter("ended_run"), &run)) {
    ASSIGN_OR_RETURN(const v1::JobStatus job, jobs.Status(id));
    if (job.run() == run) return Json{{"is_unchanged", true}};
  }
  ASSIGN_OR_RETURN(const v1::JobExplanation explanation, jobs.Explanation(id));
  ASSIGN_OR_RETURN(const RecentAttempts attempts, jobs.Attempts(id));
  ASSIGN_OR_RETURN(
      const auto unreachable,
      request.loop.Ask<std::set<std::string>>([&](Tracker& tracker) {
        return UnreachableHostsOf(tracker.cluster(), id);
      }));
  return Json{{"job", StatusWithActivity(explanation)},
              {"counters", CountersAsJson(explanation.status())},
              {"obstacles", PresentObstacles(explanation)},
              {"unreachable_hosts", unreachable},
              {"usage", DescribeUsage(explanation.status().usage())},
              {"advice", AdviseOnMemory(explanation.status())},
              {"costs", DescribeCosts(explanation)},
              {"attempts", AttemptsAsJson(attempts.latest)},
              {"are_all_attempts", attempts.are_all},
              {"given_up", AttemptsAsJson(attempts.given_up)},
              {"failed", AttemptsAsJson(attempts.failed)},
              {"failures", attempts.failures}};
}

absl::StatusOr<Json> LogData(const PageRequest& request) {
  // A task that keeps logging never comes to an end.
  constexpr int kMostPieces = 20;
  int64_t start = 0;
  if (!absl::SimpleAtoi(request.Parameter("offset"), &start)) start = 0;
  v1::ReadLogRequest read;
  read.set_attempt_id(request.Parameter("id"));
  read.set_offset(start);
  std::string text;
  std::string problem;
  bool is_complete = false;
  bool has_more = true;
  for (int pieces = 0; has_more && pieces < kMostPieces; ++pieces) {
    ASSIGN_OR_RETURN(const v1::ReadLogResponse piece, request.jobs.Log(read));
    const v1::LogChunk& chunk = piece.chunk();
    if (chunk.offset() != read.offset()) text.clear();
    text += chunk.data();
    text.erase(0, text.size() - std::min(text.size(), kLogBytesShown));
    read.set_offset(chunk.offset() + std::ssize(chunk.data()));
    problem = piece.problem();
    is_complete = piece.complete();
    has_more = !is_complete && !chunk.data().empty();
  }
  const bool skips = read.offset() - std::ssize(text) > start;
  // The next request gets that character whole.
  const size_t cut = is_complete ? 0 : CutCharacterLength(text);
  text.resize(text.size() - cut);
  return Json{{"text", PrintableText(text)},
              {"skips", skips},
              {"end", read.offset() - static_cast<int64_t>(cut)},
              {"has_more", has_more},
              {"is_complete", is_complete},
              {"problem", problem}};
}

}  // namespace jobtracker
