// Watching a job until it ends.

#ifndef CLI_TERMINAL_FOLLOW_H_
#define CLI_TERMINAL_FOLLOW_H_

#include <string>

#include "absl/status/statusor.h"
#include "client/connection/connection.h"
#include "proto/text/reasons.h"

namespace jobtracker::cli {

// Such as "3 of 8 maps done, 2 running".
std::string DescribeTasks(const v1::JobStatus& job);

absl::StatusOr<v1::JobStatus> GetJob(Connection& tracker, const std::string& id,
                                     Duration wait = {});

inline bool HasEnded(const v1::JobStatus& job) {
  return job.state() >= v1::JOB_STATE_SUCCEEDED;
}

// Shows progress on standard error, and returns the final status. If the
// tracker cannot be reached, it goes on waiting. At the deadline it returns the
// last status that it has got.
absl::StatusOr<v1::JobStatus> FollowJob(Connection& tracker, v1::JobStatus job,
                                        Time deadline = kNever);

// For a job that has failed or was killed: the commands that mend it, on lines
// of their own.
std::string AdviseOnMending(const v1::JobStatus& job);

// Prints a summary of a job that succeeded to standard error. For one that did
// not, returns an error.
absl::Status ReportEnd(const v1::JobStatus& job);

// The same, with the commands by which the user can mend the job.
absl::Status ReportEndAndAdvise(const v1::JobStatus& job);

struct AnnounceOptions {
  bool wait = false;
  bool json = false;
};

// Prints the ID of a job that has just been started, warns if no worker can run
// it, and waits for it if asked to.
absl::Status AnnounceJob(Connection& tracker, v1::JobStatus job,
                         AnnounceOptions options);

absl::StatusOr<v1::JobExplanation> GetExplanation(Connection& tracker,
                                                  const std::string& id);

}  // namespace jobtracker::cli

#endif  // CLI_TERMINAL_FOLLOW_H_
