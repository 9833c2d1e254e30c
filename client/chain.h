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
// because of any of those. Where one of them has shipped the very file that is
// replaced, it gets the new one too.
absl::StatusOr<RetriedChain> RetryChain(Connection& tracker,
                                        const v1::JobStatus& job,
                                        const std::vector<std::string>& files,
                                        const WarningSink& warn);

}  // namespace jobtracker

#endif  // CLIENT_CHAIN_H_
