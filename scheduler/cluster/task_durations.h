// What finished maps tell about how long others will take. Durations here are
// as if each map had run on its data.

#ifndef SCHEDULER_CLUSTER_TASK_DURATIONS_H_
#define SCHEDULER_CLUSTER_TASK_DURATIONS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/time.h"

namespace jobtracker {

// The durations of the latest maps.
class RecentDurations {
 public:
  explicit RecentDurations(size_t capacity) : capacity_(capacity) {}

  void Add(Duration duration);

  int64_t count() const { return count_; }
  // Those longer than `elapsed`, in ascending order. They are the likely totals
  // for a map that has already run that long.
  std::span<const Duration> LongerThan(Duration elapsed) const;
  // Their mean or, if there are none, a guess.
  Duration ExpectedAfter(Duration elapsed) const;

 private:
  size_t capacity_;
  std::vector<Duration> recent_;
  int64_t count_ = 0;
  std::vector<Duration> sorted_;
  // sum_from_[i] is the sum of sorted_ from i on.
  std::vector<Duration> sum_from_;
};

// The durations of one stage's tasks, which tend to be alike.
class StageDurations {
 public:
  void Add(Duration duration, int64_t input_length);

  int64_t count() const { return recent_.count(); }
  const RecentDurations& recent() const { return recent_; }
  // These two need count() > 0.
  Duration Mean() const;
  // The mean, scaled up for a split larger than those seen.
  Duration ExpectedFor(int64_t input_length) const;

 private:
  RecentDurations recent_{512};
  Duration total_{};
  double total_length_ = 0;
};

}  // namespace jobtracker

#endif  // SCHEDULER_CLUSTER_TASK_DURATIONS_H_
