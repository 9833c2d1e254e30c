#ifndef CLIENT_CHAIN_H_
#define CLIENT_CHAIN_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/connection/connection.h"
#include "client/planning/input_request.h"

namespace jobtracker {

struct RetriedChain {
  v1::JobStatus job;
  // The IDs of the other jobs that were retried with it.
  std::vector<std::string> others;
};

// Retries a job with these new files, and takes its chain up again: first the
// predecessors that did not succeed, and afterwards the jobs that never ran
// because of any of those. A file replaces the one of its name in the job or,
// if that has none, in the first such predecessor that has. Any other of these
// jobs that shipped the same content gets the new file too.
absl::StatusOr<RetriedChain> RetryChain(Connection& tracker,
                                        const v1::JobStatus& job,
                                        const std::vector<std::string>& files,
                                        const WarningSink& warn);

}  // namespace jobtracker

#endif  // CLIENT_CHAIN_H_
