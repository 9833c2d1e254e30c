#ifndef SERVER_STORE_JOB_NEEDS_H_
#define SERVER_STORE_JOB_NEEDS_H_

#include "jobtracker/v1/job.pb.h"
#include "scheduler/resources/capabilities.h"

namespace jobtracker {

// What a worker must be able to do to get any task of the job. Where the spec
// leaves something open, the job is taken to need it.
Capabilities CapabilitiesNeededBy(const v1::JobSpec& spec);

}  // namespace jobtracker

#endif  // SERVER_STORE_JOB_NEEDS_H_
