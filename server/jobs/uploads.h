#ifndef SERVER_JOBS_UPLOADS_H_
#define SERVER_JOBS_UPLOADS_H_

#include <atomic>
#include <functional>
#include <map>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "base/time.h"
#include "splitmeta/ids.h"

namespace jobtracker {

// A call that carries files of a job.
struct Upload {
  struct Part {
    std::string file_name;
    std::string data;
  };

  // Fills in the next part and returns true, or returns false after the last.
  // An error means that the caller is gone.
  std::function<absl::StatusOr<bool>(Part&)> read;
  // Makes `read` fail. May be called from any thread.
  std::function<void()> cancel;
};

// Bounds the uploads that are under way: one for each job, and a few for each
// user. Thread-safe.
class Uploads {
 public:
  // Has `receive` read the upload. kUnavailable at a bound.
  absl::Status Run(const JobId& id, const std::string& user,
                   const Upload& upload,
                   absl::FunctionRef<absl::Status(const Upload&)> receive);

 private:
  struct Entry {
    std::string user;
    const Upload* upload;
    // When it began to wait for the caller's next message. kNever if it is not
    // waiting.
    std::atomic<Time> silent_since = kNever;
  };

  absl::StatusOr<Entry*> Begin(const JobId& id, const std::string& user,
                               const Upload& upload);
  // Cancels the uploads whose callers have long been silent. Returns whether
  // there were any.
  bool CancelStalled() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Mutex mutex_;
  std::map<JobId, Entry> under_way_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // SERVER_JOBS_UPLOADS_H_
