// The part of Cluster that keeps tasks waiting while a host that they need is
// missing: one that serves their input or output, or that they are pinned to.

#include <algorithm>
#include <span>
#include <string>

#include "scheduler/cluster/cluster.h"
#include "scheduler/cluster/eligibility.h"

namespace jobtracker {
namespace {

// Whether the host has served something of `paths`, and does not now.
bool LacksAnyOf(const WorkerRegistry& workers, HostId host,
                std::span<const std::string> paths) {
  for (const std::string& directory : workers.MissingDirectories(host)) {
    for (const std::string& path : paths) {
      if (IsWithin(path, directory) || IsWithin(directory, path)) return true;
    }
  }
  return false;
}

bool TakesMaps(const HostWorkers& host, const ScheduledStage& maps) {
  return std::ranges::any_of(host.workers, [&](const Worker* worker) {
    return WasCapableAtFirst(*worker, maps) &&
           (worker->accepting() ||
            (worker->is_awaited() && host.drained_as.empty()));
  });
}

bool HasTaskWaitingForHost(const ScheduledJob& scheduled) {
  const JobInProgress& job = scheduled.job();
  return std::ranges::any_of(job.stages(), [&](const Stage& stage) {
    return job.IsRunnable(stage) &&
           (stage.pending().blocked() > 0 ||
            (scheduled.is_output_host_missing() && job.WritesOutput(stage) &&
             stage.Count(TaskState::kPending) > 0));
  });
}

}  // namespace

void Cluster::NoteChangedHosts() {
  if (workers_.changed_hosts().empty()) return;
  for (const JobId& id : jobs_needing_hosts_) {
    ScheduledJob& job = *FindScheduledJob(id);
    bool has_changed = false;
    for (const HostWorkers* host : workers_.changed_hosts()) {
      has_changed |= NoteHost(job, host->id);
    }
    if (!has_changed) continue;
    sleepers_.Wake(job);
    Update(job);
  }
  workers_.ClearChangedHosts();
}

void Cluster::FindMissingHosts(ScheduledJob& job) {
  const JobInProgress& state = job.job();
  jobs_needing_hosts_.insert(state.id());
  job.output_host_ =
      workers_.ResolveLocations({&state.settings().output_host, 1}).front();
  NoteHost(job, job.output_host_);
  for (LocationIndex at = 0; at < state.location_names().size(); ++at) {
    NoteHost(job, state.maps().pending().At(at).host());
  }
}

bool Cluster::NoteHost(ScheduledJob& job, HostId host) {
  const JobSettings& settings = job.job().settings();
  const ScheduledStage& maps = job.stage(StageKind::kMap);
  const std::pair before(maps.pending().blocked(), job.is_output_host_missing_);
  if (maps.pending().Names(host)) {
    job.job_->SetInputHostMissing(
        host, LacksAnyOf(workers_, host, settings.node_input_directories) ||
                  (maps.is_pinned() && !TakesMaps(workers_.host(host), maps)));
  }
  if (host == job.output_host_) {
    job.is_output_host_missing_ =
        LacksAnyOf(workers_, host, {&settings.output_path, 1});
  }
  const std::pair after(maps.pending().blocked(), job.is_output_host_missing_);
  // A host is back, so the wait for any other starts over.
  if (after < before) SetMissesHostsSince(job, std::nullopt);
  return after != before;
}

void Cluster::SetMissesHostsSince(ScheduledJob& job,
                                  std::optional<Time> since) {
  const JobId& id = job.job().id();
  if (job.misses_hosts_since_) {
    jobs_missing_hosts_.erase({*job.misses_hosts_since_, id});
  }
  job.misses_hosts_since_ = since;
  if (since) jobs_missing_hosts_.emplace(*since, id);
}

void Cluster::UpdateWaitForHosts(ScheduledJob& job) {
  const bool is_waiting = !job.is_recovering() && HasTaskWaitingForHost(job);
  if (is_waiting == job.misses_hosts_since_.has_value()) return;
  SetMissesHostsSince(job, is_waiting ? std::optional(now_) : std::nullopt);
}

}  // namespace jobtracker
