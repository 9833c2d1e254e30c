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

// Tells of progress on standard error, and returns the final status. It waits
// for a tracker that is away for as long as that takes.
absl::StatusOr<v1::JobStatus> FollowJob(Connection& tracker, v1::JobStatus job);

// Sums an ended job up on standard error. An error unless it succeeded.
absl::Status ReportEnd(const v1::JobStatus& job);

absl::StatusOr<v1::JobExplanation> GetExplanation(Connection& tracker,
                                                  const std::string& id);

}  // namespace jobtracker::cli

#endif  // CLI_TERMINAL_FOLLOW_H_
