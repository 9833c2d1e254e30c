#include "scheduler/map_outputs.h"

#include <algorithm>
#include <utility>

namespace jobtracker {
namespace {

void LoseOutputs(Cluster& cluster, JobInProgress& job, SessionId session,
                 const std::string& why) {
  if (job.progress().outcome || !job.LoseOutputsOn(session, why)) return;
  cluster.Wake(job);
  cluster.Settle(job);
}

}  // namespace

MapOutputPage ListMapOutputs(Cluster& cluster, JobInProgress& job,
                             size_t cursor) {
  const std::vector<MapIndex>& finished = job.finished_maps();
  MapOutputPage page = {.cursor = std::min(cursor, finished.size())};
  for (const size_t end = page.cursor + kMapOutputsPerPage;
       page.cursor < std::min(end, finished.size()); ++page.cursor) {
    const MapIndex map = finished[page.cursor];
    if (job.map(map).state == TaskState::kFailed) {
      if (job.progress().outcome || !cluster.IsStored(job.scheduling().gate))
        break;
      page.outputs.push_back({map});
    }
    const Attempt* winner = job.map(map).winner();
    if (winner == nullptr) continue;
    if (const Worker* worker = cluster.workers.Find(winner->worker->session)) {
      page.outputs.push_back({map, winner, worker->info.get()});
    } else {
      LoseOutputs(cluster, job, winner->worker->session, "its worker is gone");
    }
  }
  return page;
}

void OnFetchFailure(Cluster& cluster, JobInProgress& job, const AttemptId& map,
                    std::string why) {
  const Attempt* attempt = job.FindAttempt(map);
  if (attempt == nullptr || map.task.type != TaskType::kMap ||
      !attempt->has_output() || job.progress().outcome)
    return;
  // Were it to run there again, its output would be as hard to get.
  if (const Worker* worker = cluster.workers.Find(attempt->worker->session)) {
    job.scheduling().bad_hosts.insert(worker->host);
  }
  job.LoseOutput(map, std::move(why));
  cluster.Wake(job);
  cluster.Settle(job);
}

void OnOutputsGone(Cluster& cluster, SessionId session,
                   const std::string& why) {
  for (const auto& [id, job] : cluster.jobs) {
    if (!job->pending_reduces().empty())
      LoseOutputs(cluster, *job, session, why);
  }
}

}  // namespace jobtracker
