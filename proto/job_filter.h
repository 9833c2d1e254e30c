#ifndef PROTO_JOB_FILTER_H_
#define PROTO_JOB_FILTER_H_

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "jobtracker/v1/job_service.pb.h"

namespace jobtracker {

// Which jobs a ListJobsRequest asks for. The tracker goes by it, and so does
// the client, since a tracker of release 0.1 sends every job.
class JobFilter {
 public:
  explicit JobFilter(const v1::ListJobsRequest& request)
      : request_(request), text_(absl::AsciiStrToLower(request.name())) {}

  bool MatchesState(v1::JobState state) const {
    return request_.states().empty() ||
           std::ranges::count(request_.states(), state) > 0;
  }
  bool MatchesName(const std::string& name) const {
    return text_.empty() ||
           absl::StrContains(absl::AsciiStrToLower(name), text_);
  }
  bool Matches(const v1::JobStatus& job) const {
    return MatchesState(job.state()) && MatchesName(job.name()) &&
           (request_.user().empty() || request_.user() == job.user());
  }

 private:
  const v1::ListJobsRequest request_;
  const std::string text_;
};

}  // namespace jobtracker

#endif  // PROTO_JOB_FILTER_H_
