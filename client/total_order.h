// --total-order. The keys that divide the reduces are part of the job's spec,
// so every attempt of every map agrees on them. They come from an earlier job,
// which runs the mapper on a sample of the input.

#ifndef CLIENT_TOTAL_ORDER_H_
#define CLIENT_TOTAL_ORDER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/connection/connection.h"
#include "client/planning/job_request.h"

namespace jobtracker {

struct SampleJob {
  PreparedJob job;
  // For each of its maps, how many times its own input it stands for.
  std::vector<double> weights;
};

absl::StatusOr<SampleJob> PrepareSampleJob(const PreparedJob& job);

// Once the sample job has succeeded, gives `spec` the keys that share out what
// was sampled evenly. It gets none if nothing was.
absl::Status SetBoundaryKeys(Connection& tracker, const std::string& sample_id,
                             const SampleJob& sample, v1::JobSpec& spec);

}  // namespace jobtracker

#endif  // CLIENT_TOTAL_ORDER_H_
