// A task that needs more than others could wait for ever, since smaller ones
// would take each gap as it opens. So a worker is reserved for it, and left to
// empty. That wastes room, and is done only when a rival is about to take it.

#ifndef SCHEDULER_DISPATCH_RESERVATIONS_H_
#define SCHEDULER_DISPATCH_RESERVATIONS_H_

#include "scheduler/cluster/cluster.h"

namespace jobtracker {

// `waiting` has found no room in this round, and `rival` is next in line.
// Reserves a worker on which the rival would take what `waiting` lacks, if it
// is owed that. Returns whether it did.
bool ReserveAgainst(Cluster& cluster, ScheduledStage& waiting,
                    const ScheduledStage& rival);

// For a worker that is reserved.
bool IsReservationWanted(const Cluster& cluster, const Worker& worker);

}  // namespace jobtracker

#endif  // SCHEDULER_DISPATCH_RESERVATIONS_H_
