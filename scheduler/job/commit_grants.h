#ifndef SCHEDULER_JOB_COMMIT_GRANTS_H_
#define SCHEDULER_JOB_COMMIT_GRANTS_H_

#include <span>
#include <vector>

#include "scheduler/job/task_in_progress.h"
#include "splitmeta/ids.h"

namespace jobtracker {

// The attempts of a job that may have changed its output and did not succeed.
// They may still be alive, so whoever commits next has to fence them.
class CommitGrants {
 public:
  void NoteEnd(const Attempt& attempt);
  // For an attempt that succeeded, if what it committed is to be removed.
  void RevokeCommitted(const Attempt& attempt) { revoked_.push_back(&attempt); }

  // Attempts at maps and reduces that had a commit grant and lost it.
  std::span<const Attempt* const> revoked() const { return revoked_; }

  // The attempts at any step, in any run, that ended and did not succeed.
  std::vector<AttemptId> UnsuccessfulSteps() const;
  // Whether one of those had a grant.
  bool HasStepToFence() const;
  // Whether one of those may have begun the job's commit in that run.
  bool CommitWasTried(int run) const;

 private:
  std::vector<const Attempt*> revoked_;
  std::vector<const Attempt*> unsuccessful_steps_;
};

// The task's attempts that had a commit grant and lost it.
std::vector<AttemptId> RevokedGrants(const TaskInProgress& task);

// Whether an attempt at a step may have begun to change the output.
bool MayHaveBegun(const Attempt& step);

}  // namespace jobtracker

#endif  // SCHEDULER_JOB_COMMIT_GRANTS_H_
