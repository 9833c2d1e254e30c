#ifndef SCHEDULER_SIM_INVARIANTS_H_
#define SCHEDULER_SIM_INVARIANTS_H_

#include "absl/status/status.h"
#include "scheduler/cluster/cluster.h"

namespace jobtracker {

// Works out every count and index again from the tasks and attempts, and names
// the first that differs. It reads all of the state, so it is for tests.
absl::Status CheckInvariants(const Cluster& cluster);

// A worker that lies can claim to run more than it has slots for. It must then
// be given nothing.
absl::Status CheckInvariantsDespiteLies(const Cluster& cluster);

}  // namespace jobtracker

#endif  // SCHEDULER_SIM_INVARIANTS_H_
