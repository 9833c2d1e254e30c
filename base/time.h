// Time as plain values. Code that must be deterministic is handed them.

#ifndef BASE_TIME_H_
#define BASE_TIME_H_

#include <chrono>
#include <cstdint>

namespace jobtracker {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

inline constexpr Time kNever = Time::max();

constexpr int64_t ToMillis(Time time) {
  return time.time_since_epoch().count();
}
constexpr Time FromMillis(int64_t millis) { return Time(Duration(millis)); }
constexpr double ToSeconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}
constexpr Duration Scale(Duration duration, double factor) {
  return std::chrono::duration_cast<Duration>(duration * factor);
}

}  // namespace jobtracker

#endif  // BASE_TIME_H_
