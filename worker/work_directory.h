#ifndef WORKER_WORK_DIRECTORY_H_
#define WORKER_WORK_DIRECTORY_H_

#include <string>

#include "absl/status/statusor.h"
#include "base/files.h"

namespace jobtracker {

// The part of a disk that one worker has to itself: ROOT/worker-HOST-N, with
// the lowest N that no running worker holds. So workers can share a root, and a
// restarted worker finds its identity and its logs again.
struct WorkDirectory {
  // Clears away what attempts of an earlier worker left.
  static absl::StatusOr<WorkDirectory> Claim(const std::string& root,
                                             const std::string& host);

  UniqueFd lock;
  std::string worker_id;
  std::string attempts;
  std::string jobs;
  std::string logs;
};

}  // namespace jobtracker

#endif  // WORKER_WORK_DIRECTORY_H_
