// What finished maps tell about how long others will take. Durations here are
// as if each map had run on its data.

#ifndef SCHEDULER_TASK_DURATIONS_H_
#define SCHEDULER_TASK_DURATIONS_H_

#include <cstdint>
#include <vector>

#include "base/time.h"

namespace jobtracker {

// One job's maps, which tend to be alike.
class JobDurations {
 public:
  void Add(Duration duration, int64_t input_length);

  int64_t count() const { return count_; }
  // These two need count() > 0.
  Duration Mean() const;
  // The mean, scaled up for a split larger than those seen.
  Duration ExpectedFor(int64_t input_length) const;

 private:
  int64_t count_ = 0;
  Duration total_{};
  double total_length_ = 0;
};

// The latest maps of all jobs, for a job that has finished none.
class ClusterDurations {
 public:
  void Add(Duration duration);

  // The mean duration of the maps that lasted longer than `elapsed`.
  Duration ExpectedAfter(Duration elapsed) const;

 private:
  std::vector<Duration> recent_;
  int64_t count_ = 0;
  std::vector<Duration> sorted_;
  // sum_from_[i] is the sum of sorted_ from i on.
  std::vector<Duration> sum_from_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_TASK_DURATIONS_H_
