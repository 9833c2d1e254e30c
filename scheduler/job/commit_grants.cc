#include "scheduler/job/commit_grants.h"

#include <algorithm>

#include "scheduler/job/stage.h"

namespace jobtracker {

void CommitGrants::NoteEnd(const Attempt& attempt) {
  if (!attempt.ended_without_success() ||
      attempt.id.task.type == TaskType::kJobPlan) {
    return;
  }
  if (!IsMapOrReduce(attempt.id.task.type)) {
    unsuccessful_steps_.push_back(&attempt);
  } else if (attempt.granted) {
    revoked_.push_back(&attempt);
  }
}

std::vector<AttemptId> CommitGrants::UnsuccessfulSteps() const {
  std::vector<AttemptId> ids(unsuccessful_steps_.size());
  std::ranges::transform(unsuccessful_steps_, ids.begin(), &Attempt::id);
  return ids;
}

bool CommitGrants::HasStepToFence() const {
  return std::ranges::any_of(unsuccessful_steps_, &Attempt::granted);
}

bool CommitGrants::CommitWasTried(int run) const {
  return std::ranges::any_of(unsuccessful_steps_, [run](const Attempt* step) {
    return StageKindOf(step->id.task) == StageKind::kCommit &&
           step->run == run && MayHaveBegun(*step);
  });
}

std::vector<AttemptId> RevokedGrants(const TaskInProgress& task) {
  std::vector<AttemptId> revoked;
  for (const Attempt& attempt : task.attempts()) {
    if (attempt.granted && attempt.ended_without_success()) {
      revoked.push_back(attempt.id);
    }
  }
  return revoked;
}

bool MayHaveBegun(const Attempt& step) {
  // An old worker does not fence steps, and so waits for no grant.
  return step.granted || !step.worker->fences_steps;
}

}  // namespace jobtracker
