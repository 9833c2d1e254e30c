#ifndef SCHEDULER_EVENTS_MISSING_HOSTS_H_
#define SCHEDULER_EVENTS_MISSING_HOSTS_H_

#include <string>
#include <vector>

#include "base/time.h"
#include "scheduler/cluster/cluster.h"

namespace jobtracker {

// The first few hosts that the job's tasks are waiting for.
std::vector<std::string> MissingHostsOf(const Cluster& cluster,
                                        const ScheduledJob& job);

// Fails the jobs that have waited for a host for too long. Returns when the
// next one will have.
Time FailJobsMissingHosts(Cluster& cluster);

}  // namespace jobtracker

#endif  // SCHEDULER_EVENTS_MISSING_HOSTS_H_
