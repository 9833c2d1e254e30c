#ifndef WORKER_WORK_DIRECTORY_H_
#define WORKER_WORK_DIRECTORY_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "worker/task_user.h"

namespace jobtracker {

// The part of a disk that one worker has to itself: ROOT/worker-HOST-N, with
// the lowest N that no running worker holds. So workers can share a root, and a
// restarted worker finds its identity and its logs again.
struct WorkDirectory {
  // Tasks' files go into a part of it that is `user`'s, if there is one.
  static absl::StatusOr<WorkDirectory> Claim(
      const std::string& root, const std::string& host,
      const std::optional<TaskUser>& user);
  // Clears away what attempts of an earlier worker left. Call it as that user:
  // root must not follow the links that tasks may have made.
  absl::Status Prepare() const;

  UniqueFd lock;
  std::string worker_id;
  std::string attempts;
  std::string jobs;
  std::string map_outputs;
  std::string logs;
};

}  // namespace jobtracker

#endif  // WORKER_WORK_DIRECTORY_H_
