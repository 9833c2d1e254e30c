// Limits that more than one side of the API applies. docs/limits.md lists all.

#ifndef BASE_LIMITS_H_
#define BASE_LIMITS_H_

#include <cstddef>
#include <cstdint>

namespace jobtracker {

// The most slots that a worker may have, and so that a map may need.
inline constexpr int kMaxSlots = 4096;
// The most memory that a worker may offer, and so that a task may need.
inline constexpr int64_t kMaxMemoryBytes = int64_t{1} << 46;
inline constexpr int kMaxReduces = 100'000;
inline constexpr int kMaxSortMegabytes = 2047;
inline constexpr int kMaxMergeFactor = 1000;
// Distinct counters in a job.
inline constexpr size_t kMaxCounters = 500;
inline constexpr size_t kMaxCounterNameBytes = 256;
// An attempt's status line or reason for failure.
inline constexpr size_t kMaxMessageTextBytes = 4096;
// The end of each log, which is stored with the attempt's result.
inline constexpr size_t kLogTailBytes = 2048;
// Standard output that is kept with the logs. More fails the attempt.
inline constexpr int64_t kMaxStdoutBytes = 64 << 20;
// A log that is over its limit also keeps this much of its end.
inline constexpr size_t kLogEndBytes = 64 << 10;
// Distinct jobs that one heartbeat names.
inline constexpr int kMaxHeldJobs = 100'000;
// Of one worker.
inline constexpr size_t kMaxDataDirectories = 64;
// All of JobSpec.node_input_directories, which must fit in a data grant.
inline constexpr size_t kMaxNodeInputDirectoryBytes = 1024;

// Clamps instead of overflowing, for sums of untrusted numbers.
inline int64_t SaturatingAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return b > 0 ? INT64_MAX : INT64_MIN;
}

}  // namespace jobtracker

#endif  // BASE_LIMITS_H_
