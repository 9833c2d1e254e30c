#include "server/config.h"

#include <toml++/toml.h>

#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "scheduler/placement/placement_policy.h"
#include "scheduler/workers/topology.h"
#include "server/auth/credentials.h"

namespace jobtracker {
namespace {

constexpr size_t kMaxConfigBytes = 16 << 20;
constexpr size_t kMaxDeclaredQueues = 255;

// Reads one value into its place, or says what is wrong with it.
using Reader = std::function<absl::Status(const toml::node&)>;
// Reads one entry of a table whose keys the user chooses.
using EntryReader =
    std::function<absl::Status(const std::string&, const toml::node&)>;

// Marks an error that has its place already, so that no outer table adds one.
constexpr absl::StatusCode kLocated = absl::StatusCode::kFailedPrecondition;

Reader Entries(EntryReader read) {
  return [read = std::move(read)](const toml::node& node) -> absl::Status {
    if (!node.is_table()) return Invalid("must be a table");
    for (const auto& [key, value] : *node.as_table()) {
      const std::string name(key.str());
      const absl::Status status = read(name, value);
      if (status.code() == kLocated) return status;
      if (status.ok()) continue;
      return {kLocated, absl::StrCat(key.source().begin.line, ": ", name, ": ",
                                     status.message())};
    }
    return absl::OkStatus();
  };
}

Reader Table(std::map<std::string, Reader> fields) {
  return Entries([fields = std::move(fields)](const std::string& key,
                                              const toml::node& value) {
    if (fields.contains(key)) return fields.at(key)(value);
    return Invalid(
        "unknown setting; here are known: ",
        absl::StrJoin(fields, ", ", [](auto* out, const auto& field) {
          *out += field.first;
        }));
  });
}

template <typename Number>
Reader Between(Number min, Number max, Number& out) {
  return [min, max, &out](const toml::node& node) {
    const std::optional<Number> value = node.value<Number>();
    if (!node.is_number() || !value || !(*value >= min && *value <= max)) {
      return Invalid("must be a ", std::is_integral_v<Number> ? "whole " : "",
                     "number from ", min, " to ", max, ", without quotes");
    }
    out = *value;
    return absl::OkStatus();
  };
}

// A whole number is passed on as text, so that `parse` can take or explain it.
template <typename Parse, typename T>
Reader Parsed(Parse parse, T& out) {
  return [parse, &out](const toml::node& node) -> absl::Status {
    if (!node.is_string() && !node.is_integer()) {
      return Invalid("must be text in quotes");
    }
    ASSIGN_OR_RETURN(
        out, parse(node.is_string() ? node.as_string()->get()
                                    : absl::StrCat(node.as_integer()->get())));
    return absl::OkStatus();
  };
}

// A forgotten unit, or 0 for "no limit", would have all history deleted.
absl::StatusOr<int64_t> ParseStoreSize(absl::string_view text) {
  constexpr int64_t kLeast = 64 << 10;
  ASSIGN_OR_RETURN(const int64_t size, ParseSize(text));
  if (size >= kLeast) return size;
  return Invalid("'", text, "' is under ", FormatSize(kLeast),
                 "; give a size with its unit, such as 20G");
}

absl::StatusOr<JobOrder> ParseOrder(absl::string_view text) {
  if (text == "fair") return JobOrder::kFair;
  if (text == "fifo") return JobOrder::kFifo;
  return Invalid("'", text, "' is no order; choose fair or fifo");
}

absl::StatusOr<std::string> ParseHost(absl::string_view text) {
  if (Topology::IsHostName(text)) return std::string(text);
  return Invalid("'", text, "' is no host name");
}

absl::Status ReadUsers(const toml::node& node, std::set<std::string>& users) {
  if (!node.is_array()) {
    return Invalid(R"(must be a list of names, such as ["etl", "reports"])");
  }
  for (const toml::node& element : *node.as_array()) {
    if (!element.is_string()) return Invalid("each name must be in quotes");
    RETURN_IF_ERROR(CheckCredentialName(element.as_string()->get()));
    users.insert(element.as_string()->get());
  }
  return absl::OkStatus();
}

absl::Status ReadQueue(const std::string& name, const toml::node& node,
                       TrackerConfig& config) {
  QueueSettings& queue = config.scheduler.queues[name];
  RETURN_IF_ERROR(Table({
      {"weight", Between(0.001, 1e6, queue.weight)},
      {"min_slots", Between(0, INT32_MAX, queue.min_slots)},
      {"max_slots", Between(1, INT32_MAX, queue.max_slots)},
      {"order", Parsed(ParseOrder, queue.order)},
      {"preempt_after", Parsed(ParseDuration, queue.preempt_after)},
      {"users",
       [&](const toml::node& users) {
         return ReadUsers(users, config.users_of_queue[name]);
       }},
  })(node));
  if (queue.max_slots > 0 && queue.min_slots > queue.max_slots) {
    return Invalid("min_slots is above max_slots");
  }
  if (queue.preempt_after && queue.min_slots == 0) {
    return Invalid("preempt_after needs min_slots, the share to preempt for");
  }
  return absl::OkStatus();
}

absl::Status ReadRack(const std::string& rack, const toml::node& node,
                      std::map<std::string, std::string>& rack_of_host) {
  if (!node.is_array()) {
    return Invalid(R"(must be a list of hosts, such as ["node1", "node2"])");
  }
  for (const toml::node& element : *node.as_array()) {
    std::string host;
    RETURN_IF_ERROR(Parsed(ParseHost, host)(element));
    if (const auto [entry, is_new] = rack_of_host.emplace(host, rack);
        entry->second != rack) {
      return Invalid(host, " is in rack ", entry->second, " too");
    }
  }
  return absl::OkStatus();
}

Reader WholeFile(TrackerConfig& config) {
  SchedulerConfig& scheduler = config.scheduler;
  return Table({
      {"workers",
       Table({
           {"expiry", Parsed(ParseWorkerExpiry, scheduler.worker_expiry)},
           {"recovery_grace", Parsed(ParseDuration, scheduler.recovery_grace)},
           {"keep_map_output",
            Parsed(ParseDuration, scheduler.keep_map_output)},
           {"missing_host_timeout",
            Parsed(ParseDuration, scheduler.missing_host_timeout)},
       })},
      {"placement",
       Table({
           {"policy", Parsed(ParsePolicy, scheduler.policy)},
           {"rack_local_slowdown",
            Between(1.0, 1000.0, scheduler.slowdown.rack_local)},
           {"off_rack_slowdown",
            Between(1.0, 1000.0, scheduler.slowdown.off_rack)},
           {"delay", Parsed(ParseDuration, scheduler.locality_delay)},
           {"speculation_cap", Between(0.0, 1.0, scheduler.speculation_cap)},
       })},
      {"queues", Entries([&config](const auto& name, const auto& node) {
         if (config.scheduler.queues.size() == kMaxDeclaredQueues) {
           return Invalid("over the limit of ", kMaxDeclaredQueues, " queues");
         }
         return ReadQueue(name, node, config);
       })},
      {"racks", Entries([&scheduler](const auto& name, const auto& node) {
         return ReadRack(name, node, scheduler.rack_of_host);
       })},
      {"aliases", Entries([&scheduler](const auto& name, const auto& node) {
         if (node.is_table()) return Invalid("put a name with dots in quotes");
         return Parsed(ParseHost, scheduler.host_of_alias[name])(node);
       })},
      {"hdfs",
       Entries([&config](const std::string& key, const toml::node& node) {
         if (node.is_table()) return Invalid("put a key with dots in quotes");
         if (!IsHdfsKey(key))
           return Invalid(
               "is none of Hadoop's keys for reaching HDFS, such as "
               "dfs.namenode.http-address");
         if (!node.is_string()) return Invalid("must be text in quotes");
         config.hdfs[key] = node.as_string()->get();
         return absl::OkStatus();
       })},
      {"limits",
       Table({
           {"max_split_metainfo_size",
            Parsed(ParseSize, config.limits.max_split_metainfo_size)},
           {"max_job_files_size",
            Parsed(ParseSize, config.limits.max_job_files_size)},
           {"max_store_size",
            Parsed(ParseStoreSize, config.limits.max_store_size)},
           {"max_store_size_per_user",
            Parsed(ParseStoreSize, config.limits.max_store_size_per_user)},
           {"max_jobs_per_user",
            Between<int64_t>(1, INT32_MAX, config.limits.max_jobs_per_user)},
           {"max_tasks_per_user",
            Between<int64_t>(1, INT32_MAX, config.limits.max_tasks_per_user)},
       })},
      {"history",
       Table({
           {"max_age", Parsed(ParseDuration, config.history.max_age)},
           {"max_jobs", Between(1, INT32_MAX, config.history.max_jobs)},
       })},
  });
}

}  // namespace

absl::StatusOr<Duration> ParseWorkerExpiry(absl::string_view text) {
  ASSIGN_OR_RETURN(const Duration expiry, ParseDuration(text));
  if (expiry >= std::chrono::milliseconds(500)) return expiry;
  return Invalid("'", text, "' is too short; workers need at least 500ms");
}

absl::StatusOr<TrackerConfig> ParseConfig(absl::string_view toml,
                                          const std::string& path) {
  toml::table table;
  try {
    table = toml::parse(std::string_view(toml.data(), toml.size()));
  } catch (const toml::parse_error& error) {
    return Invalid(path, ":", error.source().begin.line, ": ", error.what());
  }
  TrackerConfig config;
  const absl::Status status = WholeFile(config)(table);
  if (!status.ok()) return Invalid(path, ":", status.message());
  return config;
}

absl::Status LiveConfig::Load() {
  TrackerConfig config;
  if (!path_.empty()) {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(path_, kMaxConfigBytes));
    ASSIGN_OR_RETURN(config, ParseConfig(text, path_));
  }
  if (worker_expiry_) config.scheduler.worker_expiry = *worker_expiry_;
  const MutexLock lock(mutex_);
  config_ = std::make_shared<const TrackerConfig>(std::move(config));
  return absl::OkStatus();
}

std::shared_ptr<const TrackerConfig> LiveConfig::Get() const {
  const MutexLock lock(mutex_);
  return config_;
}

}  // namespace jobtracker
