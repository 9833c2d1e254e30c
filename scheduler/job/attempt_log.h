#ifndef SCHEDULER_JOB_ATTEMPT_LOG_H_
#define SCHEDULER_JOB_ATTEMPT_LOG_H_

#include <deque>
#include <memory_resource>
#include <span>
#include <utility>
#include <vector>

#include "base/huge_pages.h"
#include "scheduler/dense_set.h"
#include "scheduler/job/task_in_progress.h"

namespace jobtracker {

// Owns all of a job's attempts, and knows which are live, which failed, and
// which have changed since they were last stored.
class AttemptLog {
 public:
  using AttemptSet = DenseSet<Attempt, &Attempt::log_position>;

  // In the order in which they were added. They never move.
  const std::pmr::deque<Attempt>& all() const { return all_; }
  const AttemptSet& live() const { return live_; }
  std::span<const Attempt* const> failed() const { return failed_; }

  // The attempt counts as live until NoteEnd.
  Attempt& Add(Attempt&& attempt) {
    attempt.log_position = static_cast<int32_t>(all_.size());
    Attempt& added = all_.emplace_back(std::move(attempt));
    live_.Insert(added);
    return added;
  }

  void NoteEnd(const Attempt& attempt) {
    live_.Erase(attempt);
    if (attempt.state == AttemptState::kFailed) failed_.push_back(&attempt);
  }

  // For a change that need not be stored. The attempt must be one of `all()`.
  Attempt& Edit(const Attempt& attempt) {
    return const_cast<Attempt&>(attempt);
  }

  // For one that must be.
  Attempt& EditAndSave(const Attempt& attempt) {
    unsaved_.Insert(attempt);
    return Edit(attempt);
  }

  bool has_unsaved() const { return !unsaved_.empty(); }
  std::vector<const Attempt*> TakeUnsaved() {
    std::vector<const Attempt*> attempts(unsaved_.begin(), unsaved_.end());
    unsaved_.Clear();
    return attempts;
  }

 private:
  std::pmr::monotonic_buffer_resource memory_{HugePageHeap()};
  std::pmr::deque<Attempt> all_{&memory_};
  AttemptSet live_;
  AttemptSet unsaved_;
  std::vector<const Attempt*> failed_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_JOB_ATTEMPT_LOG_H_
