#include "scheduler/sim/scenario.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/status.h"
#include "scheduler/resources/resource_kind.h"
#include "scheduler/workers/topology.h"

namespace jobtracker::sim {
namespace {

constexpr int64_t kMaxMillis = int64_t{1} << 36;
constexpr double kMaxFactor = 1000;

// Reads each element of a list, and says in an error which it was.
template <typename Read>
absl::Status ForEach(const char* name, std::span<const Json> list, Read read) {
  for (size_t i = 0; i < list.size(); ++i) {
    JsonObject object(list[i]);
    const absl::Status cause = read(object);
    absl::Status status = object.Finish();
    status.Update(cause);
    if (!status.ok()) return Annotate(absl::StrCat(name, "[", i, "]"), status);
  }
  return absl::OkStatus();
}

int Count(JsonObject& object, const char* key, std::optional<int64_t> fallback,
          int max) {
  return static_cast<int>(object.Integer(key, fallback, max));
}

absl::Status ReadSlowdown(const Json& json, Slowdown& slowdown) {
  JsonObject object(json);
  slowdown.rack_local = object.Number("rack_local", slowdown.rack_local);
  slowdown.off_rack = object.Number("off_rack", slowdown.off_rack);
  RETURN_IF_ERROR(object.Finish());
  for (const double factor : {slowdown.rack_local, slowdown.off_rack}) {
    if (factor < 1 || factor > kMaxFactor) {
      return Invalid("each must be from 1 to ", kMaxFactor);
    }
  }
  return absl::OkStatus();
}

absl::Status ReadQueue(JsonObject& object, SchedulerConfig& config) {
  QueueSettings& queue = config.queues[object.Text("name")];
  queue.weight = object.Number("weight", 1);
  queue.min_slots = Count(object, "min_slots", 0, INT32_MAX);
  queue.max_slots = Count(object, "max_slots", 0, INT32_MAX);
  if (const int64_t millis = object.Integer("preempt_after_ms", -1, kMaxMillis);
      millis >= 0) {
    queue.preempt_after = Duration(millis);
  }
  const std::string order = object.Text("order", "fair");
  if (order == "fifo") queue.order = JobOrder::kFifo;
  if (order != "fifo" && order != "fair") {
    return Invalid("\"order\" must be fair or fifo");
  }
  if (queue.weight < 0.001) return Invalid("\"weight\" must be 0.001 or more");
  return absl::OkStatus();
}

// Each resource has a count, or a list of its units' names.
absl::Status ReadAllotment(JsonObject& object, Allotment& allotment) {
  allotment.memory = object.Size("memory", kMaxMemoryBytes);
  const Json& resources = object.Object("resources");
  JsonObject counts(resources);
  for (const auto& [name, units] : resources.items()) {
    allotment.units[name] = units.is_array()
                                ? std::ssize(counts.List(name.c_str()))
                                : counts.Integer(name.c_str());
  }
  RETURN_IF_ERROR(Annotate("resources", counts.Finish()));
  if (allotment.memory > 0 && allotment.memory < kBytesPerMemoryUnit) {
    return Invalid(R"("memory" must be at least 1M; write it like "512M")");
  }
  return CheckUnitCounts(allotment.units);
}

absl::Status ReadLabels(JsonObject& object, const char* key, Labels& labels) {
  const Json& given = object.Object(key);
  JsonObject values(given);
  for (const auto& [name, value] : given.items()) {
    labels[name] = values.Text(name.c_str());
  }
  RETURN_IF_ERROR(Annotate(key, values.Finish()));
  return CheckLabels(labels);
}

absl::Status ReadRequirements(JsonObject& object, JobSettings& job) {
  absl::Status status = ReadAllotment(object, job.per_map);
  status.Update(ReadLabels(object, "require", job.labels));
  job.reduce_memory = object.Size("reduce_memory", kMaxMemoryBytes);
  if (job.reduce_memory == 0) job.reduce_memory = job.per_map.memory;
  job.max_memory = object.Size("max_memory", kMaxMemoryBytes);
  job.needs_enforcement = job.reduce_memory > 0 || !job.per_map.units.empty() ||
                          !job.labels.empty();
  const int64_t first = std::max(job.per_map.memory, job.reduce_memory);
  if (job.max_memory > 0 && (first == 0 || job.max_memory < first)) {
    status.Update(
        Invalid(R"("max_memory" needs a "memory" that is no larger)"));
  }
  return status;
}

absl::Status ReadHost(JsonObject& object, Scenario::Host& host) {
  host.name = object.Text("name");
  host.rack = object.Text("rack", "");
  host.map_slots = Count(object, "map_slots", {}, kMaxSlots);
  host.reduce_slots = Count(object, "reduce_slots", 0, kMaxSlots);
  host.slow_factor = object.Number("slow_factor", 1);
  host.fails = object.Flag("fails", false);
  if (const int64_t millis = object.Integer("dies_ms", -1, kMaxMillis);
      millis >= 0) {
    host.dies = FromMillis(millis);
  }
  absl::Status status = ReadAllotment(object, host.offered);
  status.Update(ReadLabels(object, "labels", host.labels));
  RETURN_IF_ERROR(status);
  if (host.slow_factor > kMaxFactor) {
    return Invalid("\"slow_factor\" is over the limit of ", kMaxFactor);
  }
  if (!Topology::IsHostName(host.name)) return Invalid("\"name\" is empty");
  return absl::OkStatus();
}

absl::Status ReadJob(JsonObject& object, const Slowdown& usual,
                     Scenario::Job& job) {
  // By Priority, from 1.
  constexpr auto kPriorities = std::to_array<absl::string_view>(
      {"VERY_LOW", "LOW", "NORMAL", "HIGH", "VERY_HIGH"});
  job.settings.name = object.Text("name");
  job.settings.program = object.Text("program", "");
  const Json& slowdown = object.Object("slowdown");
  job.submit = FromMillis(object.Integer("submit_ms", 0, kMaxMillis));
  job.settings.queue = object.Text("queue", "default");
  job.settings.slots_per_map = Count(object, "slots_per_map", 1, kMaxSlots);
  const auto* priority = std::ranges::find(
      kPriorities, absl::AsciiStrToUpper(object.Text("priority", "NORMAL")));
  job.settings.priority =
      static_cast<Priority>(priority - kPriorities.begin() + 1);
  RETURN_IF_ERROR(
      ForEach("splits", object.List("splits"), [&job](JsonObject& split) {
        job.splits.push_back(
            {Duration(split.Integer("duration_ms", {}, kMaxMillis)),
             split.TextList("locations"), split.Integer("length", 0),
             split.Size("peak_memory", kMaxMemoryBytes)});
        return absl::OkStatus();
      }));
  RETURN_IF_ERROR(
      ForEach("reduces", object.List("reduces"), [&job](JsonObject& reduce) {
        job.reduces.emplace_back(reduce.Integer("duration_ms", {}, kMaxMillis));
        return absl::OkStatus();
      }));
  job.settings.reduces = static_cast<int32_t>(job.reduces.size());
  job.settings.slow_start =
      object.Number("slow_start", job.settings.slow_start);
  RETURN_IF_ERROR(ReadRequirements(object, job.settings));
  if (job.settings.slow_start > 1)
    return Invalid("\"slow_start\" must be from 0 to 1");
  if (priority == kPriorities.end()) {
    return Invalid(
        "\"priority\" must be VERY_HIGH, HIGH, NORMAL, LOW or VERY_LOW");
  }
  if (job.settings.slots_per_map == 0) return Invalid("\"slots_per_map\" is 0");
  return Annotate("slowdown",
                  ReadSlowdown(slowdown, job.slowdown.emplace(usual)));
}

}  // namespace

absl::StatusOr<Scenario> ParseScenario(absl::string_view json) {
  ASSIGN_OR_RETURN(const Json root, ParseJson(json));
  JsonObject object(root);
  const Json& slowdown = object.Object("slowdown");
  const bool speculation = object.Flag("speculation", false);
  const std::span<const Json> queues = object.List("queues");
  const std::span<const Json> hosts = object.List("hosts");
  const std::span<const Json> jobs = object.List("jobs");
  RETURN_IF_ERROR(object.Finish());

  Scenario scenario;
  if (!speculation) scenario.config.speculation_cap = 0;
  RETURN_IF_ERROR(
      Annotate("slowdown", ReadSlowdown(slowdown, scenario.config.slowdown)));
  RETURN_IF_ERROR(ForEach("queues", queues, [&](JsonObject& queue) {
    return ReadQueue(queue, scenario.config);
  }));
  std::set<std::string> names;
  RETURN_IF_ERROR(
      ForEach("hosts", hosts, [&](JsonObject& entry) -> absl::Status {
        Scenario::Host& host = scenario.hosts.emplace_back();
        RETURN_IF_ERROR(ReadHost(entry, host));
        if (names.insert(host.name).second) return absl::OkStatus();
        return Invalid("'", host.name, "' is listed twice");
      }));
  RETURN_IF_ERROR(ForEach("jobs", jobs, [&](JsonObject& job) {
    return ReadJob(job, scenario.config.slowdown, scenario.jobs.emplace_back());
  }));
  return scenario;
}

}  // namespace jobtracker::sim
