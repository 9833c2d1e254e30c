#ifndef CLI_EXIT_STATUS_H_
#define CLI_EXIT_STATUS_H_

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/string_view.h"

namespace jobtracker::cli {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;
// As for timeout(1).
inline constexpr int kExitTimedOut = 124;

inline constexpr absl::string_view kTimedOutPayload = "jobtracker/timed-out";

// The error of a command that has waited as long as it was told to.
inline absl::Status TimedOutError(absl::string_view message) {
  absl::Status status = absl::DeadlineExceededError(message);
  status.SetPayload(kTimedOutPayload, absl::Cord());
  return status;
}

inline int ExitStatusOf(const absl::Status& error) {
  return error.GetPayload(kTimedOutPayload) ? kExitTimedOut : kExitFailure;
}

}  // namespace jobtracker::cli

#endif  // CLI_EXIT_STATUS_H_
