#include "server/core/totals.h"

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
      if (attempt->id.task.type == TaskType::kMap && attempt->has_output()) {
        ++succeeded_maps_[attempt->locality];
      }
    }
  }
}

int64_t Totals::Jobs(JobState state) const { return TotalOf(jobs_, state); }

int64_t Totals::Attempts(TaskType type, AttemptState state) const {
  return TotalOf(attempts_, {type, state});
}

int64_t Totals::SucceededMaps(Locality locality) const {
  return TotalOf(succeeded_maps_, locality);
}

}  // namespace jobtracker
