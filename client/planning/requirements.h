// What a job asks of its workers, from its flags and from Hadoop's keys.

#ifndef CLIENT_PLANNING_REQUIREMENTS_H_
#define CLIENT_PLANNING_REQUIREMENTS_H_

#include "absl/status/status.h"
#include "client/planning/job_request.h"
#include "splitmeta/job_conf.h"

namespace jobtracker {

// `spec` must have its number of reduces.
absl::Status ReadRequirements(const JobRequest& request, const JobConf& conf,
                              v1::JobSpec& spec);

// Sets the keys from which Hadoop works a JVM's heap out, to the memory that
// the flags have given.
void TellJavaItsMemory(const JobRequest& request, v1::JobSpec& spec);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_REQUIREMENTS_H_
