#ifndef WORKER_COMMAND_ENVIRONMENT_H_
#define WORKER_COMMAND_ENVIRONMENT_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "jobtracker/v1/job.pb.h"
#include "splitmeta/ids.h"
#include "splitmeta/input_split.h"
#include "worker/process/task_user.h"

namespace jobtracker {

using Environment = std::map<std::string, std::string>;

// The worker's own, less what concerns jobtracker or its store.
Environment InheritedEnvironment(const std::optional<TaskUser>& user);

struct TaskSetting {
  const Environment& inherited;
  const v1::JobSpec& job;
  const AttemptId& attempt;
  // Empty for a reduce.
  const InputSplit& split;
  const std::string& host;
  const std::string& directory;
  // Empty if the job has no output.
  const std::string& output_directory;
};

// What is inherited, and Streaming's variables: every key of the job and the
// attempt, in both spellings.
std::vector<std::string> TaskEnvironment(const TaskSetting& setting);

}  // namespace jobtracker

#endif  // WORKER_COMMAND_ENVIRONMENT_H_
