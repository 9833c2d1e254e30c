#include "server/core/totals.h"

#include <algorithm>

namespace jobtracker {
namespace {

template <typename Key>
int64_t TotalOf(const std::map<Key, int64_t>& totals, const Key& key) {
  const auto found = totals.find(key);
  return found == totals.end() ? 0 : found->second;
}

}  // namespace

void Totals::CountEndedAttempts(const Changes& changes) {
  for (const Changes::Job& job : changes.jobs) {
    for (const Attempt* attempt : job.attempts) {
      // An attempt is stored a second time when its output is lost.
      if (!IsFinal(attempt->state) || attempt->output_lost) continue;
      ++attempts_[{attempt->id.task.type, attempt->state}];
      CountUse(*attempt);
      if (attempt->id.task.type == TaskType::kMap && attempt->has_output()) {
        ++succeeded_maps_[attempt->locality];
      }
    }
  }
}

void Totals::CountUse(const Attempt& attempt) {
  const double seconds = ToSeconds(attempt.finish - attempt.start);
  const int64_t peak = attempt.usage.peak_memory;
  use_.cpu_seconds += ToSeconds(attempt.usage.cpu);
  use_.peak_byte_seconds += static_cast<double>(peak) * seconds;
  use_.reserved_byte_seconds +=
      static_cast<double>(attempt.memory_limit) * seconds;
  use_.largest_peak = std::max(use_.largest_peak, peak);
  if (attempt.out_of_memory) ++use_.out_of_memory;
}

int64_t Totals::Jobs(JobState state) const { return TotalOf(jobs_, state); }

int64_t Totals::Attempts(TaskType type, AttemptState state) const {
  return TotalOf(attempts_, {type, state});
}

int64_t Totals::SucceededMaps(Locality locality) const {
  return TotalOf(succeeded_maps_, locality);
}

}  // namespace jobtracker
