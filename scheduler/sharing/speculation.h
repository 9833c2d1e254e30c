#ifndef SCHEDULER_SHARING_SPECULATION_H_
#define SCHEDULER_SHARING_SPECULATION_H_

#include "scheduler/placement/round.h"

namespace jobtracker {

// Gives slots that no pending map wanted to second attempts at stragglers: maps
// that have run much longer than their finished siblings did.
void Speculate(Round& round);

}  // namespace jobtracker

#endif  // SCHEDULER_SHARING_SPECULATION_H_
