#include "server/web/metrics.h"

#include <map>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "prometheus/metric_family.h"
#include "prometheus/text_serializer.h"
#include "proto/text/message_json.h"
#include "server/convert/cluster_views.h"
#include "server/convert/views.h"

namespace jobtracker {
namespace {

using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

class Families {
 public:
  // Starts the family that Add then adds to.
  Families& Begin(const std::string& name, const std::string& help) {
    families_.push_back({"jobtracker_" + name, help,
                         name.ends_with("_total")     ? MetricType::Counter
                         : name.ends_with("_seconds") ? MetricType::Histogram
                                                      : MetricType::Gauge});
    return *this;
  }

  template <typename Number>
  Families& Add(Number value, Labels labels = {})
    requires std::is_arithmetic_v<Number>
  {
    prometheus::ClientMetric& metric = families_.back().metric.emplace_back();
    metric.label = std::move(labels);
    metric.gauge.value = metric.counter.value = static_cast<double>(value);
    return *this;
  }

  void Add(const Latency& latency) {
    families_.back().metric.push_back(latency.Collect());
  }

  std::string Serialize() const {
    return prometheus::TextSerializer().Serialize(families_);
  }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

template <typename Enum>
std::string LabelOf(Enum value) {
  return absl::AsciiStrToLower(ShortName(ToProto(value)));
}

void AddCluster(const Cluster& cluster, Families& out) {
  const v1::ClusterStatus status = StatusOf(cluster);
  out.Begin("epoch", "Grows whenever a tracker starts or takes over.")
      .Add(status.epoch());
  out.Begin("workers", "Registered workers.")
      .Add(status.workers(), {{"state", "reachable"}})
      .Add(std::ssize(cluster.workers().all()) - status.workers(),
           {{"state", "unreachable"}});
  out.Begin("drained_hosts", "Hosts that get no new tasks.")
      .Add(status.drained_hosts_size());
  out.Begin("missing_data_hosts",
            "Hosts that have served files, and do not now.")
      .Add(status.missing_data_hosts_size());
  out.Begin("slots", "Slots of reachable workers.")
      .Add(status.map_slots(), {{"kind", "map"}})
      .Add(status.reduce_slots(), {{"kind", "reduce"}});
  out.Begin("slots_used", "Those that are in use.")
      .Add(status.used_map_slots(), {{"kind", "map"}})
      .Add(status.used_reduce_slots(), {{"kind", "reduce"}});
  out.Begin("memory_bytes", "Memory that reachable workers offer.")
      .Add(status.resources().memory_bytes());
  out.Begin("memory_reserved_bytes", "The part of it that attempts hold.")
      .Add(status.used_resources().memory_bytes());
  const UnitCounts offered(status.resources().units().begin(),
                           status.resources().units().end());
  UnitCounts used(status.used_resources().units().begin(),
                  status.used_resources().units().end());
  out.Begin("resource_units", "Units that reachable workers offer.");
  for (const auto& [name, count] : offered)
    out.Add(count, {{"resource", name}});
  out.Begin("resource_units_used", "Those that attempts hold.");
  for (const auto& [name, count] : offered) {
    out.Add(used[name], {{"resource", name}});
  }
  out.Begin("jobs_active", "Jobs that have not ended.")
      .Add(status.active_jobs());
  out.Begin("tasks", "Their unfinished tasks.")
      .Add(status.pending_tasks(), {{"state", "pending"}})
      .Add(status.running_tasks(), {{"state", "running"}});
}

// Where no queue is declared, users name their own. Those count as one, with no
// name.
void AddQueues(const Cluster& cluster, Families& out) {
  const v1::ListQueuesResponse list = QueuesOf(cluster);
  const auto add = [&](const char* name, const char* help, auto value_of) {
    std::map<std::string, int64_t> sums;
    for (const v1::QueueStatus& queue : list.queues()) {
      const bool is_declared = queue.name() == JobSettings().queue ||
                               cluster.config().queues.contains(queue.name());
      sums[is_declared ? queue.name() : ""] += (queue.*value_of)();
    }
    out.Begin(name, help);
    for (const auto& [queue, sum] : sums) out.Add(sum, {{"queue", queue}});
  };
  add("queue_jobs", "Jobs that have not ended.", &v1::QueueStatus::jobs);
  add("queue_map_slots_used", "Map slots in use.",
      &v1::QueueStatus::used_slots);
  add("queue_tasks_pending", "Tasks that wait.",
      &v1::QueueStatus::pending_tasks);
}

void AddTotals(const Totals& totals, Families& out) {
  out.Begin("jobs_ended_total", "Jobs that have ended.");
  for (const JobState state :
       {JobState::kSucceeded, JobState::kFailed, JobState::kKilled})
    out.Add(totals.Jobs(state), {{"state", LabelOf(state)}});
  out.Begin("attempts_ended_total", "Attempts that have ended.");
  for (const auto& [type, kind] :
       {std::pair(TaskType::kMap, "map"), {TaskType::kReduce, "reduce"}}) {
    for (const AttemptState state :
         {AttemptState::kSucceeded, AttemptState::kFailed,
          AttemptState::kKilled}) {
      out.Add(totals.Attempts(type, state),
              {{"kind", kind}, {"state", LabelOf(state)}});
    }
  }
  out.Begin("maps_succeeded_total",
            "Maps that succeeded, by how near their data they ran.");
  for (const Locality locality : {Locality::kNodeLocal, Locality::kRackLocal,
                                  Locality::kOffRack, Locality::kNone}) {
    out.Add(totals.SucceededMaps(locality), {{"locality", LabelOf(locality)}});
  }
}

void AddUse(const Totals::Use& use, Families& out) {
  out.Begin("attempt_cpu_seconds_total",
            "CPU time of attempts that have ended.")
      .Add(use.cpu_seconds);
  out.Begin("attempt_memory_byte_seconds_total",
            "Their memory, times the time that they ran.")
      .Add(use.peak_byte_seconds, {{"memory", "peak"}})
      .Add(use.reserved_byte_seconds, {{"memory", "reserved"}});
  out.Begin("attempt_peak_memory_bytes", "The peak of the largest of them.")
      .Add(use.largest_peak);
  out.Begin("attempts_out_of_memory_total",
            "Those that were stopped for their memory.")
      .Add(use.out_of_memory);
}

absl::Status AddLeader(TrackerLoop& loop, Families& out) {
  RETURN_IF_ERROR(loop.Ask<Done>([&out](Tracker& tracker) {
                        out.Begin("store_writable",
                                  "0 while the store refuses writes.")
                            .Add(tracker.store_status().ok() ? 1 : 0);
                        AddCluster(tracker.cluster(), out);
                        AddQueues(tracker.cluster(), out);
                        AddTotals(tracker.totals(), out);
                        AddUse(tracker.totals().use(), out);
                        return Done();
                      })
                      .status());
  const Ledger::Totals stored = loop.store().ledger().Total();
  out.Begin("store_bytes", "What jobs take of the store.")
      .Add(stored.unfinished_bytes, {{"jobs", "unfinished"}})
      .Add(stored.ended_bytes, {{"jobs", "ended"}});
  out.Begin("store_limit_bytes", "What they may take.")
      .Add(loop.store().limits().max_store_size);
  out.Begin("heartbeat_seconds",
            "From a heartbeat's arrival until the tracker has scheduled on it.")
      .Add(loop.heartbeat_latency());
  out.Begin("store_write_seconds", "How long a write to the store takes.")
      .Add(loop.write_latency());
  return absl::OkStatus();
}

}  // namespace

std::string CollectMetrics(const Leadership& leadership) {
  Families out;
  const auto loop = leadership.Leader();
  const bool leads = loop.ok() && AddLeader(**loop, out).ok();
  out.Begin("leader", "1 on the leader, and 0 on a standby.")
      .Add(leads ? 1 : 0);
  out.Begin("build_info", "The version.")
      .Add(1, {{"version", JOBTRACKER_VERSION}});
  return out.Serialize();
}

}  // namespace jobtracker
