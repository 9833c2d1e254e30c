#ifndef SCHEDULER_COSTS_READ_SPEED_H_
#define SCHEDULER_COSTS_READ_SPEED_H_

#include <algorithm>

#include "base/time.h"
#include "scheduler/types.h"

namespace jobtracker {

// How long maps have lately waited for their input, at one distance from it.
// Unlike a slowdown, that says something about programs that have never run.
class ReadSpeed {
 public:
  // `read` must have bytes.
  void Add(const InputRead& read) {
    reads_ = std::min(reads_ + 1, kReadsRemembered);
    mean_bytes_ += (static_cast<double>(read.bytes) - mean_bytes_) / reads_;
    mean_seconds_ += (ToSeconds(read.wait) - mean_seconds_) / reads_;
  }

  bool is_known() const { return reads_ > 0; }
  // 0 unless it is known.
  double SecondsFor(double length) const {
    return is_known()
               ? mean_seconds_ * std::min(length / mean_bytes_, kMostScale)
               : 0;
  }

 private:
  static constexpr double kReadsRemembered = 16;
  // A short read's time is mostly latency, which does not grow with its length.
  static constexpr double kMostScale = 100;

  double reads_ = 0;
  double mean_bytes_ = 0;
  double mean_seconds_ = 0;
};

}  // namespace jobtracker

#endif  // SCHEDULER_COSTS_READ_SPEED_H_
