#ifndef SERVER_JOBS_JOB_LISTS_H_
#define SERVER_JOBS_JOB_LISTS_H_

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "jobtracker/v1/job_service.pb.h"
#include "server/runtime/tracker_loop.h"
#include "server/store/store.h"

namespace jobtracker {

// Lists the jobs that a caller may see. It picks them in the leader's ledger,
// and reads only those from the store.
class JobLists {
 public:
  // What a request's `name` is looked for in.
  enum class Search : uint8_t { kNames, kNamesAndIds };

  JobLists(TrackerLoop& loop, Store& store, const v1::Credential& caller)
      : loop_(loop), store_(store), caller_(caller) {}

  // One call looks at a bounded number of jobs, so a page can be empty without
  // being the last.
  absl::StatusOr<v1::ListJobsResponse> Page(const v1::ListJobsRequest& request,
                                            Search search = Search::kNames);
  // The latest first.
  absl::StatusOr<std::vector<v1::JobStatus>> LastEnded(size_t most);

  // The only user whose jobs the caller may see. Empty if that is everyone's.
  std::string VisibleUser() const;

 private:
  // In the same order, without the jobs that are damaged or deleted meanwhile.
  absl::StatusOr<std::vector<v1::JobStatus>> StatusesOf(
      std::span<const JobId> ids);

  TrackerLoop& loop_;
  Store& store_;
  const v1::Credential& caller_;
};

}  // namespace jobtracker

#endif  // SERVER_JOBS_JOB_LISTS_H_
