#ifndef WORKER_PROCESS_TASK_USER_H_
#define WORKER_PROCESS_TASK_USER_H_

#include <sys/types.h>

#include <string>

#include "absl/status/statusor.h"

namespace jobtracker {

// The unprivileged account that a worker started as root runs tasks as.
struct TaskUser {
  // `name` may also be a numeric user ID that has an account.
  static absl::StatusOr<TaskUser> Find(const std::string& name);

  // From now on the whole worker opens files as this user, since it reads and
  // writes whatever paths a job names. Its real user stays root, so tasks can
  // neither signal it nor look into it. Fails if tasks could read
  // `secret_file`.
  absl::Status Assume(const std::string& secret_file) const;

  std::string name;
  std::string home;
  uid_t uid = 0;
  gid_t gid = 0;
};

// While it lives, this thread alone opens files as the user that started the
// worker. So a worker that has assumed a task user can change root's files.
class FilesAsRealUser {
 public:
  FilesAsRealUser();
  FilesAsRealUser(const FilesAsRealUser&) = delete;
  FilesAsRealUser& operator=(const FilesAsRealUser&) = delete;
  ~FilesAsRealUser();

 private:
  const uid_t previous_;
};

// In a process that such a worker has started: gives up root for good. Does
// nothing in any other. Returns false if it fails.
bool GiveUpRoot();

}  // namespace jobtracker

#endif  // WORKER_PROCESS_TASK_USER_H_
