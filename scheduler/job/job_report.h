// A job as users are told of it.

#ifndef SCHEDULER_JOB_JOB_REPORT_H_
#define SCHEDULER_JOB_JOB_REPORT_H_

#include <cstdint>

#include "scheduler/job/job_in_progress.h"
#include "scheduler/types.h"

namespace jobtracker {

// Once a job's outcome is decided, its unfinished tasks count as killed. In a
// job that succeeds, those are maps whose output was lost after the reduces had
// read it, and they count as succeeded.
TaskState ReportedState(const JobInProgress& job, TaskState state);

// How many tasks of the stage are reported in that state. 0 if the job has no
// such stage.
int32_t CountTasks(const JobInProgress& job, StageKind kind, TaskState state);

// From 0 to 1, with the progress of running attempts.
double FractionDone(const JobInProgress& job, const Stage& stage);

// The tasks' counters and the tracker's own.
Counters AllCounters(const JobInProgress& job);

}  // namespace jobtracker

#endif  // SCHEDULER_JOB_JOB_REPORT_H_
