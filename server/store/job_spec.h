#ifndef SERVER_STORE_JOB_SPEC_H_
#define SERVER_STORE_JOB_SPEC_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "jobtracker/v1/job.pb.h"
#include "scheduler/job/job_in_progress.h"

namespace jobtracker {

// Whether a new job is well formed and within the limits. Stored jobs are not
// checked again, so a limit can tighten without losing them.
absl::Status CheckJobSpec(const v1::JobSpec& spec);

JobPast PastOfNewJob(const v1::JobSpec& spec, int epoch, Time now);

// Parses job.splitmetainfo and makes one task for each split.
absl::StatusOr<std::unique_ptr<JobInProgress>> BuildJob(
    const JobId& id, const v1::JobSpec& spec, absl::string_view meta_info,
    JobPast past);

}  // namespace jobtracker

#endif  // SERVER_STORE_JOB_SPEC_H_
