#ifndef SCHEDULER_JOB_TASK_IN_PROGRESS_H_
#define SCHEDULER_JOB_TASK_IN_PROGRESS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <string>

#include "base/time.h"
#include "scheduler/types.h"
#include "splitmeta/ids.h"
#include "splitmeta/split_meta_info.h"

namespace jobtracker {

// One try at a task, on one worker. Only its JobInProgress changes it.
struct Attempt {
  AttemptId id;
  std::shared_ptr<const WorkerInfo> worker;
  Time start;
  Time finish;
  // Set once it has done its work. Its commit holds no slot.
  std::optional<Duration> time_in_slots;
  std::string message;
  InputRead read;
  Usage usage;
  // In bytes. Zero is none.
  int64_t memory_limit = 0;
  // If it ran out of memory, and its stage's tasks get more from now on: how
  // much. Otherwise zero.
  int64_t raised_memory = 0;
  // The last one made for its task before it started, if any.
  std::optional<Comparison> comparison;
  float progress = 0;
  int run = 0;  // The run of the job that it belongs to.
  AttemptState state = AttemptState::kRunning;
  Locality locality = Locality::kNone;
  PlacementReason reason = PlacementReason::kUnspecified;
  // It was given a commit grant, whatever became of it.
  bool granted = false;
  // It is a map that succeeded, and reduces can no longer fetch its output.
  bool output_lost = false;
  bool out_of_memory = false;

  // The next three are not stored.
  // It was killed over a fault of its worker's, which cost the task no retry.
  bool excused = false;
  // Its worker reported that it finds the job's output directory.
  bool saw_output = false;
  // Its worker reported that another attempt would fail in the same way.
  bool failure_is_permanent = false;

  // Its place in the job's AttemptLog.
  int32_t log_position = 0;
  // The task's attempt before this one.
  const Attempt* previous = nullptr;

  bool is_live() const { return !IsFinal(state); }
  bool has_output() const {
    return state == AttemptState::kSucceeded && !output_lost;
  }
  bool ended_without_success() const {
    return IsFinal(state) && state != AttemptState::kSucceeded;
  }
};

// A task's attempts, newest first, for a range-based for loop.
class AttemptChain {
 public:
  explicit AttemptChain(const Attempt* newest) : at_(newest) {}

  AttemptChain begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  const Attempt& operator*() const { return *at_; }
  void operator++() { at_ = at_->previous; }
  bool operator==(std::default_sentinel_t) const { return at_ == nullptr; }

 private:
  const Attempt* at_;
};

// One unit of work. There may be ten million, so it is small and owns nothing.
// Only its Stage changes it.
struct TaskInProgress {
  // Empty unless its stage reads splits.
  TaskSplitMetaInfo split;
  const Attempt* last_attempt = nullptr;
  // Failed attempts in this run of the job.
  uint16_t failures = 0;
  uint16_t live_attempts = 0;
  TaskState state = TaskState::kPending;

  // Clients may claim any length, so it is kept within what sums can hold.
  static constexpr double kMostLength = 0x1p44;
  // Its split's.
  double length() const {
    return std::clamp(static_cast<double>(split.input_data_length), 0.0,
                      kMostLength);
  }

  AttemptChain attempts() const { return AttemptChain(last_attempt); }

  // The newest attempt that `matches`, or null.
  template <typename Predicate>
  const Attempt* FindAttempt(Predicate matches) const {
    for (const Attempt& attempt : attempts()) {
      if (std::invoke(matches, attempt)) return &attempt;
    }
    return nullptr;
  }

  // The attempt whose output counts, or null.
  const Attempt* winner() const { return FindAttempt(&Attempt::has_output); }

  // Pending and never failed, so free to be placed by locality alone.
  bool is_fresh() const {
    return state == TaskState::kPending && failures == 0;
  }
};
static_assert(sizeof(TaskInProgress) <= 64);

}  // namespace jobtracker

#endif  // SCHEDULER_JOB_TASK_IN_PROGRESS_H_
