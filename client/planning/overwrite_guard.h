#ifndef CLIENT_PLANNING_OVERWRITE_GUARD_H_
#define CLIENT_PLANNING_OVERWRITE_GUARD_H_

#include <string>

#include "absl/status/status.h"
#include "jobtracker/v1/job.pb.h"

namespace jobtracker {

// Keeps --overwrite from replacing what the job itself reads.
class OverwriteGuard {
 public:
  explicit OverwriteGuard(const v1::JobSpec& spec);

  // `input` is a file, a directory or a glob.
  absl::Status Check(const std::string& input);

 private:
  // Empty unless the job overwrites it.
  const std::string output_;
  const std::string real_output_;
  // A file's splits come one after another.
  std::string last_checked_;
};

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_OVERWRITE_GUARD_H_
