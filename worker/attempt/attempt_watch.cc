#include "worker/attempt/attempt_watch.h"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <string>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "base/status.h"
#include "base/text.h"
#include "proto/runners.h"

namespace jobtracker {
namespace {

constexpr const char* kOutOfMemoryPayload = "jobtracker/out-of-memory";

// A large tree is sampled less often, so that this takes little of the CPU.
constexpr Duration kShortestSamplePause = std::chrono::milliseconds(100);
constexpr Duration kLongestSamplePause = std::chrono::seconds(2);
constexpr int kPauseOverSampleCost = 20;

// This much CPU time within a window is a sign of life. An idle JVM, or a loop
// that wakes a few times a second, uses less.
constexpr Duration kCpuOfLife = std::chrono::milliseconds(30);
constexpr Duration kCpuWindow = std::chrono::seconds(1);

// The kernel starts a command's peak at its supervisor's, which is under this.
constexpr int64_t kInheritedPeak = 12 << 20;

absl::Duration CpuTimeOfThread() {
  timespec time = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return absl::DurationFromTimespec(time);
}

absl::Status OutOfMemoryError(absl::string_view message) {
  absl::Status status = absl::ResourceExhaustedError(message);
  status.SetPayload(kOutOfMemoryPayload, absl::Cord());
  return status;
}

}  // namespace

AttemptWatch::AttemptWatch(const AttemptContext& attempt,
                           const Enclosure& enclosure, Duration cpu_before)
    : attempt_(attempt),
      enclosure_(enclosure),
      memory_limit_(attempt.launch.resources().memory_bytes()),
      cpu_before_(cpu_before),
      next_sample_(Now() + kShortestSamplePause),
      window_start_(Now()) {
  const Duration max_time(attempt.spec.requirements().max_time_ms());
  if (max_time > Duration::zero() && !attempt.is_step())
    deadline_ = Now() + max_time;
}

int AttemptWatch::MillisUntilDue() const {
  const Duration left = std::min(next_sample_, deadline_) - Now();
  return static_cast<int>(std::max<int64_t>(left.count(), 0));
}

absl::Status AttemptWatch::CheckIfDue() {
  if (MillisUntilDue() > 0) return absl::OkStatus();
  Sample();
  RETURN_IF_ERROR(Judge(absl::OkStatus()));
  if (enclosure_.cgroup() == nullptr && memory_limit_ > 0 &&
      peak_memory_ > memory_limit_) {
    return OverMemoryLimit();
  }
  if (Now() < deadline_) return absl::OkStatus();
  return absl::DeadlineExceededError(absl::StrCat(
      "it was stopped at its time limit of ",
      FormatDuration(Duration(attempt_.spec.requirements().max_time_ms())),
      " (--max-time)"));
}

void AttemptWatch::Sample() {
  const absl::Duration start = CpuTimeOfThread();
  TreeSample sample = enclosure_.Sample(/*exact_above=*/peak_memory_);
  if (sample.cpu < last_sampled_cpu_) {
    // Either a process was being reaped just then, or its parent ignores
    // SIGCHLD, and the kernel has dropped its time.
    sample = enclosure_.Sample(/*exact_above=*/peak_memory_);
    dropped_cpu_ += std::max(last_sampled_cpu_ - sample.cpu, Duration::zero());
  }
  last_sampled_cpu_ = sample.cpu;
  const Duration cost = absl::ToChronoMilliseconds((CpuTimeOfThread() - start) *
                                                   kPauseOverSampleCost);
  const Time now = Now();
  next_sample_ =
      now + std::clamp(cost, kShortestSamplePause, kLongestSamplePause);

  cpu_ = std::max(cpu_, sample.cpu + dropped_cpu_ - cpu_before_);
  peak_memory_ = std::max(peak_memory_, sample.memory);
  most_mapped_ = std::max(most_mapped_, sample.most_mapped);
  Report();

  const bool is_computing = cpu_ - cpu_at_window_start_ >= kCpuOfLife;
  // Hadoop's own rule is that a Java task must report progress.
  if (is_computing && (attempt_.spec.runner() != kHadoopRunner ||
                       attempt_.spec.requirements().cpu_restarts_timeout())) {
    attempt_.channel.KeepAlive().IgnoreError();
  }
  if (is_computing || now - window_start_ >= kCpuWindow) {
    window_start_ = now;
    cpu_at_window_start_ = cpu_;
  }
}

void AttemptWatch::NoteEnded(Duration total_cpu, int64_t largest_resident) {
  cpu_ = std::max(cpu_, total_cpu + dropped_cpu_ - cpu_before_);
  // This shows a peak that lay between two samples. It includes mapped files.
  if (largest_resident > kInheritedPeak || peak_memory_ == 0) {
    peak_memory_ = std::max(peak_memory_, largest_resident - most_mapped_);
  }
  Report();
}

absl::Status AttemptWatch::Judge(absl::Status status) {
  const Cgroup* cgroup = enclosure_.cgroup();
  if (cgroup == nullptr) return status;
  const Cgroup::Events events = cgroup->ReadEvents();
  if (events.has_killed && events.has_reached_memory_limit) {
    peak_memory_ = std::max(peak_memory_, memory_limit_);
    Report();
    return OverMemoryLimit();
  }
  if (events.has_refused_fork) {
    return absl::ResourceExhaustedError(
        absl::StrCat("it was stopped at its limit of ", cgroup->max_processes(),
                     " processes and threads, as a fork bomb would be"));
  }
  if (!events.has_killed) return status;
  const std::string message = absl::StrCat(
      "the kernel killed it because its worker ran out of memory; its peak "
      "was ",
      FormatSize(peak_memory_));
  // One that was within its limit would be no better off with more.
  return memory_limit_ > 0 ? absl::ResourceExhaustedError(message)
                           : OutOfMemoryError(message);
}

absl::Status AttemptWatch::OverMemoryLimit() const {
  return OutOfMemoryError(
      absl::StrCat("it was stopped for going over its memory limit of ",
                   FormatSize(memory_limit_), ", with a peak of ",
                   FormatSize(peak_memory_)));
}

bool IsOutOfMemory(const absl::Status& status) {
  return status.GetPayload(kOutOfMemoryPayload).has_value();
}

}  // namespace jobtracker
