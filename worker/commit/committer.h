// The commit protocol, by which anything becomes a job's output.
//
// An attempt first writes where no reader looks. Then it asks the tracker for a
// commit grant, which only one attempt of a task holds at a time. With the
// grant, it fences the attempts that held one before: it makes sure that they
// can change nothing, even if they are alive. Only then does it make its own
// change. A job's steps (its set-up, commit and abort) follow the same
// protocol.

#ifndef WORKER_COMMIT_COMMITTER_H_
#define WORKER_COMMIT_COMMITTER_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "splitmeta/ids.h"

namespace jobtracker {

// Commits to one kind of output, for one attempt. Destroying it discards what
// the attempt has written and not committed.
//
// When a step fails with kAlreadyExists or kDataLoss, it is not tried again.
class Committer {
 public:
  virtual ~Committer() = default;

  // Called before a step asks for its grant, and must not change the output.
  virtual absl::Status PrepareStep() = 0;
  // The same for a task that has done its work.
  virtual absl::Status PrepareTask() { return absl::OkStatus(); }

  // The first call after the grant. Afterwards the attempts that `grant`
  // revokes can change nothing, even if they are alive.
  virtual absl::Status Fence(const v1::Commit& grant) = 0;

  virtual absl::Status CommitTask() = 0;
  virtual absl::Status SetUpJob() = 0;
  // Makes the complete output visible. Once this succeeds, the job has
  // succeeded.
  virtual absl::Status CommitJob() = 0;
  virtual absl::Status AbortJob() = 0;
  // Removes what the job no longer needs once it is committed.
  virtual absl::Status CleanUp() = 0;

  // Whether an earlier attempt's CommitJob took effect without the tracker
  // hearing of it. If that commit is unfinished but can no longer be undone,
  // this finishes it.
  virtual absl::StatusOr<bool> RecoverCommit() = 0;
  // Whether CommitJob may run again after it was interrupted.
  virtual bool IsRepeatable() const = 0;
};

// How a commit talks to the tracker.
class CommitChannel {
 public:
  virtual ~CommitChannel() = default;

  // Sends this COMMIT_PENDING report and waits. Fails if the attempt is to
  // stop.
  virtual absl::StatusOr<v1::Commit> AwaitGrant(v1::AttemptReport pending) = 0;
  // From now on, the attempt's reports must have `job_committed`.
  virtual void MarkJobCommitted() = 0;
};

// Carries out a step, or commits a task that has done its work. It fills in
// what `result` says about the output.
absl::Status RunCommit(const v1::Launch& launch, Committer& committer,
                       CommitChannel& channel, v1::AttemptReport& result);

// The error for a worker that cannot find `path`, which the job's set-up made.
absl::Status OutputMissingError(const std::string& path);
bool IsOutputMissing(const absl::Status& status);

// Skips any text that is not an attempt ID.
std::vector<AttemptId> ParseAttemptIds(
    const google::protobuf::RepeatedPtrField<std::string>& texts);

}  // namespace jobtracker

#endif  // WORKER_COMMIT_COMMITTER_H_
