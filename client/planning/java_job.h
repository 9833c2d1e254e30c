#ifndef CLIENT_PLANNING_JAVA_JOB_H_
#define CLIENT_PLANNING_JAVA_JOB_H_

#include <string>

#include "absl/status/status.h"
#include "client/planning/job_request.h"

namespace jobtracker {

// Makes `job` the Java job that Hadoop staged in `directory`, whose job.xml
// says `conf`. Ships job.xml, the jar, and what of the distributed cache is on
// this machine's disk.
absl::Status AddJavaJob(const std::string& directory, const JobConf& conf,
                        PreparedJob& job);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_JAVA_JOB_H_
