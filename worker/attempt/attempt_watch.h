#ifndef WORKER_ATTEMPT_ATTEMPT_WATCH_H_
#define WORKER_ATTEMPT_ATTEMPT_WATCH_H_

#include <cstdint>

#include "absl/status/status.h"
#include "base/time.h"
#include "worker/attempt/attempt_context.h"
#include "worker/resources/enclosure.h"

namespace jobtracker {

// Measures what one attempt's processes use, and says when they must be
// stopped. Whoever waits for them calls it meanwhile, on the attempt's thread.
class AttemptWatch {
 public:
  // `cpu_before` is what the enclosure's processes had used before the attempt.
  AttemptWatch(const AttemptContext& attempt, const Enclosure& enclosure,
               Duration cpu_before);

  // For poll.
  int MillisUntilDue() const;
  // An error means that the attempt has gone over a limit.
  absl::Status CheckIfDue();

  // Measures now, and judges nothing.
  void Sample();
  // Takes in what the kernel has said of processes that have ended: all of the
  // enclosure's CPU time so far, and the peak of the largest one.
  void NoteEnded(Duration total_cpu, int64_t largest_resident);
  // For when the work has ended with `status`. The result is that, unless the
  // kernel has enforced a limit: then even a success cannot be trusted.
  absl::Status Judge(absl::Status status);
  // What follows is the commit, which --max-time does not cut short.
  void EndTimeLimit() { deadline_ = kNever; }

  int64_t peak_memory() const { return peak_memory_; }

 private:
  absl::Status OverMemoryLimit() const;
  void Report() const { attempt_.channel.ReportUsage(cpu_, peak_memory_); }

  const AttemptContext& attempt_;
  const Enclosure& enclosure_;
  const int64_t memory_limit_;
  const Duration cpu_before_;
  Time deadline_ = kNever;
  Time next_sample_;

  Duration cpu_{};
  Duration last_sampled_cpu_{};
  // Of the processes that have ended and that nobody has reaped.
  Duration dropped_cpu_{};
  int64_t peak_memory_ = 0;
  int64_t most_mapped_ = 0;
  // The start of the time in which it is next to show use of the CPU.
  Time window_start_;
  Duration cpu_at_window_start_{};
};

// Whether the attempt was stopped for its memory.
bool IsOutOfMemory(const absl::Status& status);

}  // namespace jobtracker

#endif  // WORKER_ATTEMPT_ATTEMPT_WATCH_H_
