#ifndef SCHEDULER_JOB_STAGE_PLAN_H_
#define SCHEDULER_JOB_STAGE_PLAN_H_

#include <span>
#include <vector>

#include "scheduler/job/stage.h"
#include "scheduler/types.h"
#include "splitmeta/ids.h"
#include "splitmeta/split_meta_info.h"

namespace jobtracker {

// The stages of a job, in order. It always has maps: one task for each split.
// It has reduces if it asks for some, and the three steps if it has an output.
std::vector<Stage> PlanStages(const JobId& job, const JobSettings& settings,
                              std::span<const TaskSplitMetaInfo> splits);

}  // namespace jobtracker

#endif  // SCHEDULER_JOB_STAGE_PLAN_H_
