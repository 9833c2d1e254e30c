#ifndef CLIENT_PLANNING_SPLIT_ALIGNMENT_H_
#define CLIENT_PLANNING_SPLIT_ALIGNMENT_H_

#include <vector>

#include "absl/status/status.h"
#include "client/planning/input_request.h"
#include "splitmeta/split_planner.h"
#include "storage/file_systems.h"

namespace jobtracker {

// Reads each file that PlanSplits has cut, and moves each cut on to the start
// of a record. A file whose records cannot be known becomes one split.
absl::Status AlignSplits(FileSystems& file_systems, const InputRequest& input,
                         std::vector<PlannedSplit>& splits);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_SPLIT_ALIGNMENT_H_
