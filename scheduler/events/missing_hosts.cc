#include "scheduler/events/missing_hosts.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"

namespace jobtracker {

std::vector<std::string> MissingHostsOf(const Cluster& cluster,
                                        const ScheduledJob& job) {
  constexpr size_t kMostNamed = 10;
  std::vector<std::string> names;
  if (!job.misses_hosts_since()) return names;
  const auto add = [&](HostId host) {
    const std::string& name = cluster.topology().name(host);
    if (names.size() < kMostNamed && std::ranges::count(names, name) == 0) {
      names.push_back(name);
    }
  };
  if (job.is_output_host_missing()) add(job.output_host());
  const PendingTasks& maps = job.job().maps().pending();
  for (LocationIndex at = 0; at < job.job().location_names().size(); ++at) {
    if (maps.At(at).blocked() > 0) add(maps.At(at).host());
  }
  return names;
}

Time FailJobsMissingHosts(Cluster& cluster) {
  const Duration timeout = cluster.config().missing_host_timeout;
  while (!cluster.jobs_missing_hosts().empty()) {
    const auto [since, id] = *cluster.jobs_missing_hosts().begin();
    if (since + timeout > cluster.now()) return since + timeout;
    ScheduledJob& job = *cluster.FindScheduledJob(id);
    const std::string failure = absl::StrCat(
        "it waited ", FormatDuration(timeout), " for a worker on ",
        absl::StrJoin(MissingHostsOf(cluster, job), ", "),
        job.job().settings().pin_maps
            ? " that serves its files, is not drained and has the slots for "
              "its pinned maps"
            : " that serves its files",
        "; once there is one, `jobtracker job retry` finishes the job");
    cluster.Change(job, [&failure](JobInProgress& waiting) {
      waiting.GiveUpWaiting(failure);
    });
  }
  return kNever;
}

}  // namespace jobtracker
