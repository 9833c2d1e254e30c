#ifndef SCHEDULER_JOB_TASK_IN_PROGRESS_H_
#define SCHEDULER_JOB_TASK_IN_PROGRESS_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/time.h"
#include "scheduler/cluster/dense_set.h"
#include "scheduler/types.h"
#include "splitmeta/ids.h"
#include "splitmeta/split_meta_info.h"

namespace jobtracker {

// One run of a task on one worker.
struct Attempt {
  AttemptId id;
  std::shared_ptr<const WorkerInfo> worker;
  Time start;
  Time finish;
  std::string message;
  float progress = 0;
  int run = 0;  // The run of the job that it belongs to.
  AttemptState state = AttemptState::kRunning;
  Locality locality = Locality::kNone;
  PlacementReason reason = PlacementReason::kUnspecified;
  // It was given a grant to commit, whatever became of it.
  bool granted = false;
  // It is a map that succeeded, and reduces can no longer fetch its output.
  bool output_lost = false;
  // It was killed over a fault of its worker's. This is not stored.
  bool excused = false;

  // These two are what its worker has said, and are not stored either.
  bool saw_output = false;
  bool failure_is_permanent = false;

  bool has_output() const {
    return state == AttemptState::kSucceeded && !output_lost;
  }

  // Kept by JobInProgress.
  Attempt* previous = nullptr;  // The task's attempt before this one.
  int live_position = kNotInSet;
  int unsaved_position = kNotInSet;
};

// One unit of work. There may be ten million, so it is small and owns nothing.
struct TaskInProgress {
  TaskSplitMetaInfo split;
  Attempt* last_attempt = nullptr;
  // The map slots that an attempt takes on its worker.
  uint16_t slots = 0;
  // Failed attempts in this run of the job.
  uint16_t failures = 0;
  uint16_t live_attempts = 0;
  TaskState state = TaskState::kPending;

  // The newest attempt that `matches`, or null.
  template <typename Predicate>
  Attempt* FindAttempt(Predicate matches) const {
    Attempt* attempt = last_attempt;
    while (attempt != nullptr && !matches(*attempt)) {
      attempt = attempt->previous;
    }
    return attempt;
  }

  // The attempt whose output counts, or null.
  Attempt* winner() const {
    return FindAttempt(std::mem_fn(&Attempt::has_output));
  }

  // Pending and never failed, so free to be placed by locality alone.
  bool is_fresh() const {
    return state == TaskState::kPending && failures == 0;
  }
};

static_assert(sizeof(TaskInProgress) <= 64);

}  // namespace jobtracker

#endif  // SCHEDULER_JOB_TASK_IN_PROGRESS_H_
