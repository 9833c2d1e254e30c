// Input that a worker plans, once the job's predecessors have succeeded. The
// client puts its flags in the job's spec, and the worker plans from those with
// the code that the client would have run.

#ifndef CLIENT_PLANNING_DEFERRED_INPUT_H_
#define CLIENT_PLANNING_DEFERRED_INPUT_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/planning/job_request.h"
#include "client/planning/racks.h"

namespace jobtracker {

// The request's flags about its input, with its paths as they were typed.
v1::DeferredInput InputFlagsOf(const JobRequest& request);

// In the client. The job gets no splits.
absl::Status DeferInput(const JobRequest& request, PreparedJob& job);

// In a worker's attempt process, whose current directory this changes.
// `metastore_token` is empty unless the metastore needs one.
absl::StatusOr<PreparedJob> PlanDeferredInput(
    const v1::JobSpec& spec, std::shared_ptr<FileSystems> file_systems,
    RackFinder rack_of, const std::string& metastore_token);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_DEFERRED_INPUT_H_
