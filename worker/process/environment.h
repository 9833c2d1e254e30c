#ifndef WORKER_PROCESS_ENVIRONMENT_H_
#define WORKER_PROCESS_ENVIRONMENT_H_

#include <map>
#include <optional>
#include <string>

#include "worker/process/task_user.h"

namespace jobtracker {

using Environment = std::map<std::string, std::string>;

// What tasks inherit: the worker's own variables, without those that configure
// jobtracker or hold its store's password.
Environment InheritedEnvironment(const std::optional<TaskUser>& user);

}  // namespace jobtracker

#endif  // WORKER_PROCESS_ENVIRONMENT_H_
