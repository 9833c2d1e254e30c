#ifndef SERVER_CORE_TOTALS_H_
#define SERVER_CORE_TOTALS_H_

#include <cstdint>
#include <map>
#include <utility>

#include "scheduler/scheduler.h"

namespace jobtracker {

// The jobs and attempts that have ended since this tracker began to lead, for
// the metrics.
class Totals {
 public:
  void CountEndedJob(JobState state) { ++jobs_[state]; }
  // Counts the attempts whose end is among these changes.
  void CountEndedAttempts(const Changes& changes);

  int64_t Jobs(JobState state) const;
  int64_t Attempts(TaskType type, AttemptState state) const;
  int64_t SucceededMaps(Locality locality) const;

  // Of ended maps and reduces together.
  struct Use {
    double cpu_seconds = 0;
    // Each attempt's peak, and its limit, times the seconds that it ran.
    double peak_byte_seconds = 0;
    double reserved_byte_seconds = 0;
    int64_t largest_peak = 0;
    int64_t out_of_memory = 0;
  };
  const Use& use() const { return use_; }

 private:
  void CountUse(const Attempt& attempt);

  Use use_;
  std::map<JobState, int64_t> jobs_;
  std::map<std::pair<TaskType, AttemptState>, int64_t> attempts_;
  std::map<Locality, int64_t> succeeded_maps_;
};

}  // namespace jobtracker

#endif  // SERVER_CORE_TOTALS_H_
