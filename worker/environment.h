#ifndef WORKER_ENVIRONMENT_H_
#define WORKER_ENVIRONMENT_H_

#include <string>
#include <vector>

#include "jobtracker/v1/job.pb.h"
#include "splitmeta/ids.h"
#include "splitmeta/input_split.h"

namespace jobtracker {

struct MapSetting {
  const v1::JobSpec& job;
  const AttemptId& attempt;
  const InputSplit& split;
  const std::string& host;
  const std::string& directory;
  // Empty if the job has no output.
  const std::string& output_directory;
};

// The worker's own environment, less what concerns jobtracker, and Streaming's
// variables: every key of the job and the attempt, in both spellings.
std::vector<std::string> MapEnvironment(const MapSetting& map);

}  // namespace jobtracker

#endif  // WORKER_ENVIRONMENT_H_
