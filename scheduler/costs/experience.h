#ifndef SCHEDULER_COSTS_EXPERIENCE_H_
#define SCHEDULER_COSTS_EXPERIENCE_H_

#include <cstdint>

#include "base/time.h"
#include "scheduler/costs/pace.h"
#include "scheduler/costs/remote_reads.h"
#include "scheduler/costs/trial_budget.h"
#include "scheduler/types.h"

namespace jobtracker {

// What the maps of a job, of a program or of the whole cluster have shown.
struct Experience {
  // `locality` must be remote.
  RemoteReads& reads(Locality locality) {
    return locality == Locality::kRackLocal ? rack_local : off_rack;
  }
  const RemoteReads& reads(Locality locality) const {
    return locality == Locality::kRackLocal ? rack_local : off_rack;
  }

  Pace pace;
  // How many attempts the pace rests on, and how many of those read no remote
  // data.
  int64_t attempts = 0;
  int64_t local_attempts = 0;
  RemoteReads rack_local;
  RemoteReads off_rack;
  TrialBudget trials;
};

// The experience of all jobs that ran the same code. It is stored.
struct Program : Experience {
  Time last_run;
};

}  // namespace jobtracker

#endif  // SCHEDULER_COSTS_EXPERIENCE_H_
