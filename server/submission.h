#ifndef SERVER_SUBMISSION_H_
#define SERVER_SUBMISSION_H_

#include <mutex>
#include <set>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "jobtracker/v1/job_service.pb.h"
#include "server/config.h"
#include "server/store/store.h"
#include "server/tracker_loop.h"

namespace jobtracker {

// Takes in new jobs: stores their files and builds their tasks, all on the
// caller's thread. Thread-safe.
class Submissions {
 public:
  // Fills in the next message of a call and returns true, or returns false
  // after the last. An error means that the caller is gone.
  using Reader = absl::FunctionRef<absl::StatusOr<bool>(v1::SubmitJobRequest&)>;

  explicit Submissions(Store& store) : store_(store) {}

  // Returns once the job is stored, now or by an earlier call.
  absl::Status Accept(TrackerLoop& tracker, const Limits& limits,
                      const JobId& id, v1::JobSpec spec, Reader read_files);

 private:
  absl::Status Claim(const JobId& id);
  void Release(const JobId& id);

  Store& store_;
  std::mutex mutex_;
  std::set<JobId> under_way_;
};

}  // namespace jobtracker

#endif  // SERVER_SUBMISSION_H_
