#ifndef BASE_CLOCK_H_
#define BASE_CLOCK_H_

#include <chrono>

#include "base/time.h"

namespace jobtracker {

// The wall time at the first call plus the steady time since. It suits both
// timestamps and timeouts, because setting the system clock does not move it.
inline Time Now() {
  static const auto kOffset =
      std::chrono::system_clock::now().time_since_epoch() -
      std::chrono::steady_clock::now().time_since_epoch();
  return Time(std::chrono::duration_cast<Duration>(
      std::chrono::steady_clock::now().time_since_epoch() + kOffset));
}

}  // namespace jobtracker

#endif  // BASE_CLOCK_H_
