// The scheduler's vocabulary. Enumerators have the numbers that the API gives
// them, and mean what job.proto says.

#ifndef SCHEDULER_TYPES_H_
#define SCHEDULER_TYPES_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/data_directory.h"
#include "base/time.h"
#include "base/units.h"
#include "scheduler/resources/capabilities.h"
#include "splitmeta/ids.h"

namespace jobtracker {

using HostId = int32_t;
using RackId = int32_t;
// A task's position in its stage.
using TaskIndex = int32_t;
using SessionId = uint64_t;
// Changes go to the store in numbered batches, from 1.
using Batch = int64_t;

// The stages that a job can have, in the order in which they run.
enum class StageKind : uint8_t {
  kPlan,
  kSetup,
  kMap,
  kReduce,
  kCommit,
  kAbort
};
inline constexpr size_t kStageKinds = 6;

// A step is a stage with one task, which plans the job's input, or sets up,
// commits or aborts its output.
constexpr bool IsStep(StageKind kind) {
  return kind != StageKind::kMap && kind != StageKind::kReduce;
}

// One of these two runs once the job's outcome is decided.
constexpr bool IsFinalStep(StageKind kind) {
  return kind == StageKind::kCommit || kind == StageKind::kAbort;
}

enum class Priority : uint8_t { kVeryLow = 1, kLow, kNormal, kHigh, kVeryHigh };

enum class JobState : uint8_t {
  kPrep = 1,
  kRunning,
  kSucceeded,
  kFailed,
  kKilled,
};

enum class TaskState : uint8_t {
  kPending = 1,
  kRunning,
  kSucceeded,
  kFailed,
  kKilled,
};

enum class AttemptState : uint8_t {
  kRunning = 1,
  kCommitPending,
  kCommitting,
  kStopping,
  kSucceeded,
  kFailed,
  kKilled,
};

constexpr bool IsFinal(JobState state) { return state >= JobState::kSucceeded; }
constexpr bool IsFinal(TaskState state) {
  return state >= TaskState::kSucceeded;
}
constexpr bool IsFinal(AttemptState state) {
  return state >= AttemptState::kSucceeded;
}

enum class Locality : uint8_t { kNone, kNodeLocal, kRackLocal, kOffRack };

constexpr bool IsRemote(Locality locality) {
  return locality == Locality::kRackLocal || locality == Locality::kOffRack;
}

// What decides whether a map waits for a slot on its data.
struct Comparison {
  Duration wait{};
  // What running it elsewhere would add.
  Duration cost{};
};

// What a map's worker has measured of its input. With no bytes, it measured
// nothing.
struct InputRead {
  int64_t bytes = 0;
  // How long the map waited for them.
  Duration wait{};
};

// What all of an attempt's processes have used, as its worker measured it.
struct Usage {
  Duration cpu{};
  int64_t peak_memory = 0;
};

// Memory and units, as an attempt holds them or a worker has them.
struct Allotment {
  int64_t memory = 0;  // In bytes.
  UnitCounts units;
};

enum class Enforcement : uint8_t { kNone, kSampling, kCgroup };

enum class PlacementReason : uint8_t {
  kUnspecified,
  kDataHere,
  kNoLocations,
  kHostsUnavailable,
  kWaitingCostMore,
  kWaitedLongEnough,
  kClosestFreeSlot,
  kRetry,
  kSpeculation,
  kReservedWorker,
  kStarvedQueue,
  kAdopted,
  kTrial,
};

// By group and name.
using Counters = std::map<std::pair<std::string, std::string>, int64_t>;

struct JobSettings {
  std::string name;
  std::string queue = "default";
  std::string runner = "command";
  Priority priority = Priority::kNormal;
  int slots_per_map = 1;
  int max_map_attempts = 4;
  int max_failed_maps_percent = 0;
  int max_failures_per_host = 3;
  Duration task_timeout = std::chrono::minutes(10);  // Zero is never.
  bool speculate_maps = true;
  // Whether there is an output to set up and commit.
  bool has_output = false;
  std::string user;
  int32_t reduces = 0;
  int max_reduce_attempts = 4;
  // The share of the maps that must finish before reduces start.
  double slow_start = 0.05;
  // The job's own code commits its output. The only way to stop such a commit
  // is to end its process.
  bool own_committer = false;
  std::string uuid;
  // A map whose split has hosts runs only on one of them.
  bool pin_maps = false;
  // The directories in which its splits' hosts serve the input, if they do.
  std::vector<std::string> node_input_directories;
  // The host that serves its output, if one does, and the path there.
  std::string output_host;
  std::string output_path;
  // The same for all jobs that run the same code. Empty if that is not known.
  std::string program;
  // The most attempts of each kind that are live at once. Zero is no limit.
  int32_t max_running_maps = 0;
  int32_t max_running_reduces = 0;
  // What a worker must be able to do to get any of its tasks.
  Capabilities capabilities;
  // The jobs that must succeed before it starts.
  std::vector<JobId> predecessors;
  // Whether a worker plans its splits. Until then it has no maps.
  bool has_deferred_input = false;
  // The scheduler only passes these four on.
  std::string key;
  std::string output;
  std::vector<std::string> warnings;
  std::vector<std::string> files;

  // The rest is from the API's Requirements. What each task needs at first:
  Allotment per_map;
  int64_t reduce_memory = 0;
  int64_t max_memory = 0;
  Labels labels;
  // It has requirements, which a worker with no enforcement would ignore.
  bool needs_enforcement = false;

  int64_t MemoryOf(StageKind stage) const {
    if (IsStep(stage)) return 0;
    return stage == StageKind::kMap ? per_map.memory : reduce_memory;
  }

  // Whether there are hosts without which some of its tasks cannot run.
  bool needs_hosts() const {
    return pin_maps || !node_input_directories.empty() || !output_host.empty();
  }
};

// Where reduces fetch a worker's map output. The scheduler only passes it on.
struct ShuffleEndpoint {
  std::string address;
  std::string authority;
  std::string server_name;
};

struct WorkerInfo {
  SessionId session = 0;
  std::string worker_id;
  std::string host;
  std::string rack;
  int map_slots = 0;
  int reduce_slots = 0;
  std::vector<std::string> runners = {"command"};
  std::string credential;
  ShuffleEndpoint shuffle;
  // Its steps wait for a grant before they change a job's output.
  bool fences_steps = false;
  std::vector<DataDirectory> data_directories;
  Enforcement enforcement = Enforcement::kNone;
  Allotment offered;
  Labels labels;
  // Nothing if it declares none.
  std::optional<Capabilities> capabilities;
};

}  // namespace jobtracker

#endif  // SCHEDULER_TYPES_H_
