// From a job's files, or its manifest, to its splits.

#ifndef CLIENT_PLANNING_INPUT_PLAN_H_
#define CLIENT_PLANNING_INPUT_PLAN_H_

#include <vector>

#include "absl/status/statusor.h"
#include "client/planning/input_request.h"
#include "splitmeta/job_conf.h"
#include "splitmeta/split_planner.h"
#include "storage/file_systems.h"

namespace jobtracker {

// From --whole-files or --split-size, or else from Hadoop's keys.
absl::StatusOr<SplitSizes> SplitSizesFor(const InputRequest& input,
                                         const JobConf& conf);

// Lists the input's files and cuts them into splits, or reads its manifest. If
// the records need a scan, the splits of files are aligned to them.
absl::StatusOr<std::vector<PlannedSplit>> PlanInput(FileSystems& file_systems,
                                                    const InputRequest& input,
                                                    const JobConf& conf);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_INPUT_PLAN_H_
