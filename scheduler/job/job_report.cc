#include "scheduler/job/job_report.h"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <string>

#include "absl/strings/str_cat.h"

namespace jobtracker {
namespace {

// An attempt reports the share of its input that it has handed to its command.
// The last of that may still lie in a pipe, and the command has work left after
// reading it. So a small split tells nothing, and no attempt counts in full
// before it has succeeded.
double ShareDoneBy(const JobInProgress& job, const Attempt& attempt) {
  constexpr double kBytesOnTheWay = 128 << 10;
  constexpr double kMostBeforeSuccess = 0.9;
  double share = attempt.progress;
  // A Java task says for itself how far it is.
  if (const double length = job.FindTask(attempt.id.task)->length();
      length > 0 && !job.settings().own_committer) {
    share -= kBytesOnTheWay / length;
  }
  return std::clamp(share, 0.0, kMostBeforeSuccess);
}

}  // namespace

TaskState ReportedState(const JobInProgress& job, TaskState state) {
  const std::optional<JobState> outcome = job.lifecycle().outcome;
  if (!outcome || IsFinal(state)) return state;
  return outcome == JobState::kSucceeded ? TaskState::kSucceeded
                                         : TaskState::kKilled;
}

int32_t CountTasks(const JobInProgress& job, StageKind kind, TaskState state) {
  using enum TaskState;
  const Stage* stage = job.FindStage(kind);
  if (stage == nullptr) return 0;
  int32_t count = 0;
  for (const TaskState actual :
       {kPending, kRunning, kSucceeded, kFailed, kKilled}) {
    if (ReportedState(job, actual) == state) count += stage->Count(actual);
  }
  return count;
}

double FractionDone(const JobInProgress& job, const Stage& stage) {
  if (job.AwaitsPlan()) return 0;
  if (stage.size() == 0 || job.lifecycle().outcome == JobState::kSucceeded) {
    return 1;
  }
  double done = stage.Count(TaskState::kSucceeded);
  for (const Attempt* attempt : job.attempts().live()) {
    if (StageKindOf(attempt->id.task) == stage.kind() &&
        attempt->reason != PlacementReason::kSpeculation) {
      done += ShareDoneBy(job, *attempt);
    }
  }
  return std::min(1.0, done / stage.size());
}

Counters AllCounters(const JobInProgress& job) {
  Counters counters = job.lifecycle().counters;
  const auto set = [&counters](const std::string& name, int64_t value) {
    counters[{"org.apache.hadoop.mapreduce.JobCounter", name}] = value;
  };
  for (const Stage& stage : job.stages()) {
    if (IsStep(stage.kind())) continue;
    const char* name = stage.kind() == StageKind::kMap ? "MAPS" : "REDUCES";
    const StageStatistics& statistics = stage.statistics();
    set(absl::StrCat("TOTAL_LAUNCHED_", name),
        std::reduce(statistics.launches.begin(), statistics.launches.end()));
    set(absl::StrCat("NUM_FAILED_", name), statistics.failed_attempts);
    set(absl::StrCat("NUM_KILLED_", name), statistics.killed_attempts);
    set(absl::StrCat("SLOTS_MILLIS_", name), statistics.slot_time.count());
  }
  const auto launches = [&job](Locality locality) {
    return job.maps().statistics().launches[static_cast<size_t>(locality)];
  };
  set("DATA_LOCAL_MAPS", launches(Locality::kNodeLocal));
  set("RACK_LOCAL_MAPS", launches(Locality::kRackLocal));
  set("OFF_RACK_MAPS", launches(Locality::kOffRack));
  set("OTHER_LOCAL_MAPS", launches(Locality::kNone));
  return counters;
}

}  // namespace jobtracker
