// Hadoop's keys that say how a command job reads, sorts and writes. Each is
// honoured or refused.

#ifndef CLIENT_PLANNING_COMMAND_KEYS_H_
#define CLIENT_PLANNING_COMMAND_KEYS_H_

#include "absl/status/status.h"
#include "client/planning/input_request.h"
#include "jobtracker/v1/job.pb.h"
#include "splitmeta/job_conf.h"

namespace jobtracker {

// `spec` has its number of reduces, its output if that is a directory, and its
// command as the flags give it. `warn` hears of keys that have nothing to act
// on.
absl::Status ReadCommandKeys(const JobConf& conf, const WarningSink& warn,
                             v1::JobSpec& spec);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_COMMAND_KEYS_H_
