#ifndef CLIENT_PLANNING_REFUSED_KEYS_H_
#define CLIENT_PLANNING_REFUSED_KEYS_H_

#include "absl/status/status.h"
#include "client/planning/input_request.h"
#include "splitmeta/job_conf.h"

namespace jobtracker {

// Fails if a key would make Hadoop Streaming or Hive read, cut, group or write
// data in a way that a command job does not. It warns of others that are
// ignored.
absl::Status RefuseUnsupportedKeys(const JobConf& conf,
                                   const WarningSink& warn);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_REFUSED_KEYS_H_
