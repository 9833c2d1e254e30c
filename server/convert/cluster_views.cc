#include "server/convert/cluster_views.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proto/data_directory.h"
#include "scheduler/resources/resource_kind.h"
#include "server/convert/views.h"

namespace jobtracker {
namespace {

int32_t BusyMapSlots(const Worker& worker) {
  return static_cast<int32_t>(worker.used()[Resource::kMapSlots] -
                              worker.slots_ahead());
}

int32_t BusyReduceSlots(const Worker& worker) {
  return static_cast<int32_t>(worker.used()[Resource::kReduceSlots]);
}

v1::WorkerStatus::State StateOf(const Worker& worker) {
  if (!worker.reachable()) return v1::WorkerStatus::STATE_UNREACHABLE;
  if (!worker.health().problem.empty()) {
    return v1::WorkerStatus::STATE_UNHEALTHY;
  }
  if (worker.accepting()) return v1::WorkerStatus::STATE_ACTIVE;
  return worker.attempts().empty() ? v1::WorkerStatus::STATE_DRAINED
                                   : v1::WorkerStatus::STATE_DRAINING;
}

}  // namespace

v1::ClusterStatus StatusOf(const Cluster& cluster) {
  v1::ClusterStatus status;
  status.set_epoch(cluster.epoch());
  status.set_policy(cluster.config().policy);
  Resources offered;
  Resources used;
  for (const Worker& worker : cluster.workers().all()) {
    if (!worker.reachable()) continue;
    offered += worker.capacity();
    used += worker.used();
    status.set_workers(status.workers() + 1);
    status.set_map_slots(status.map_slots() + worker.info().map_slots);
    status.set_used_map_slots(status.used_map_slots() + BusyMapSlots(worker));
    status.set_reduce_slots(status.reduce_slots() + worker.info().reduce_slots);
    status.set_used_reduce_slots(status.used_reduce_slots() +
                                 BusyReduceSlots(worker));
  }
  *status.mutable_resources() = ToProto(ToAllotment(offered));
  *status.mutable_used_resources() = ToProto(ToAllotment(used));
  status.set_active_jobs(static_cast<int32_t>(cluster.jobs().size()));
  for (const auto& [id, job] : cluster.jobs()) {
    status.set_pending_tasks(
        status.pending_tasks() +
        CountMapsAndReduces(job->job(), TaskState::kPending));
    status.set_running_tasks(
        status.running_tasks() +
        CountMapsAndReduces(job->job(), TaskState::kRunning));
  }
  for (const HostWorkers& host : cluster.workers().hosts()) {
    if (!host.drained_as.empty()) status.add_drained_hosts(host.drained_as);
  }
  for (const auto& [name, host] : cluster.workers().data_hosts().by_name()) {
    if (status.missing_data_hosts_size() == PageSize(0)) break;
    if (!cluster.workers().MissingDirectories(host).empty()) {
      status.add_missing_data_hosts(name);
    }
  }
  return status;
}

google::protobuf::RepeatedPtrField<v1::DataDirectory> DataDirectoriesOf(
    const WorkerInfo& worker) {
  google::protobuf::RepeatedPtrField<v1::DataDirectory> directories;
  for (const DataDirectory& directory : worker.data_directories) {
    *directories.Add() = ToProto(directory);
  }
  return directories;
}

v1::ListWorkersResponse WorkersOf(const Cluster& cluster,
                                  const v1::ListWorkersRequest& request) {
  // Names hold no control character, so a line feed keeps these two apart.
  std::vector<std::pair<std::string, const Worker*>> rest;
  for (const Worker& worker : cluster.workers().all()) {
    // One that has only just registered cannot be given work yet.
    if (worker.sequence() == 0 && !worker.is_awaited()) continue;
    std::string key =
        absl::StrCat(worker.info().host, "\n", worker.info().worker_id);
    if (key > request.page_token()) rest.emplace_back(std::move(key), &worker);
  }
  const size_t size =
      std::min<size_t>(rest.size(), PageSize(request.page_size()));
  std::ranges::partial_sort(rest, rest.begin() + static_cast<ptrdiff_t>(size));

  v1::ListWorkersResponse page;
  if (size < rest.size()) page.set_next_page_token(rest[size - 1].first);
  rest.resize(size);
  for (const auto& [key, worker] : rest) {
    v1::WorkerStatus& out = *page.add_workers();
    out.set_host(worker->info().host);
    out.set_rack(cluster.topology().rack_name(worker->rack()));
    out.set_state(StateOf(*worker));
    out.set_problem(worker->health().problem);
    out.set_map_slots(worker->info().map_slots);
    out.set_reduce_slots(worker->info().reduce_slots);
    out.set_used_map_slots(BusyMapSlots(*worker));
    out.set_used_reduce_slots(BusyReduceSlots(*worker));
    out.set_worker_id(worker->info().worker_id);
    out.set_credential(worker->info().credential);
    *out.mutable_data_directories() = DataDirectoriesOf(worker->info());
    *out.mutable_resources() = ToProto(worker->info().offered);
    *out.mutable_used_resources() = ToProto(ToAllotment(worker->used()));
    out.mutable_labels()->insert(worker->info().labels.begin(),
                                 worker->info().labels.end());
    out.set_enforcement(
        static_cast<v1::Enforcement>(worker->info().enforcement));
    out.mutable_runners()->Add(worker->info().runners.begin(),
                               worker->info().runners.end());
    *out.mutable_capabilities() =
        ToProto(worker->info().capabilities.value_or(Capabilities()));
    out.set_last_heard_time_ms(ToMillis(worker->last_heard()));
  }
  return page;
}

v1::ListQueuesResponse QueuesOf(const Cluster& cluster) {
  std::map<std::string, int64_t> pending;
  for (const auto& [id, job] : cluster.jobs()) {
    pending[job->job().settings().queue] +=
        CountMapsAndReduces(job->job(), TaskState::kPending);
  }
  // A worker's launches ahead are nearly always all of one job.
  std::map<const Queue*, int64_t> slots_ahead;
  for (const Worker& worker : cluster.workers().all()) {
    if (worker.slots_ahead() == 0) continue;
    const auto held =
        std::ranges::find_if(worker.attempts(), [](const HeldAttempt& any) {
          return any.is_ahead && !any.is_orphan();
        });
    if (held != worker.attempts().end()) {
      slots_ahead[&held->stage->queue()] += worker.slots_ahead();
    }
  }
  v1::ListQueuesResponse response;
  for (const Queue& queue : cluster.queues().all()) {
    v1::QueueStatus& out = *response.add_queues();
    out.set_name(queue.name());
    out.set_weight(queue.settings().weight);
    out.set_min_slots(queue.settings().min_slots);
    out.set_max_slots(queue.settings().max_slots);
    out.set_order(queue.settings().order == JobOrder::kFair ? "fair" : "fifo");
    if (queue.settings().preempt_after) {
      out.set_preempt_after_ms(queue.settings().preempt_after->count());
    }
    out.set_jobs(queue.jobs());
    out.set_used_slots(std::max<int64_t>(
        queue.usage().running[Resource::kMapSlots] - slots_ahead[&queue], 0));
    out.set_pending_tasks(pending[queue.name()]);
    *out.mutable_used_resources() = ToProto(ToAllotment(queue.usage().running));
  }
  return response;
}

}  // namespace jobtracker
