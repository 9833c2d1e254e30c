#ifndef WORKER_SHUFFLE_FETCHER_H_
#define WORKER_SHUFFLE_FETCHER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "worker/attempt/attempt_context.h"
#include "worker/shuffle/segment.h"

namespace jobtracker {

struct FetchedOutput {
  std::string attempt_id;
  Segment segment;
};

// Copies a reduce's share of each map's output into its scratch directory, as
// the maps finish, and checks it. Output on its own worker is only checked, and
// stays where it is. What is damaged or out of reach is reported
// to the tracker, which may run its map again. The result is in the maps'
// order.
absl::StatusOr<std::vector<FetchedOutput>> FetchMapOutputs(
    const AttemptContext& reduce);

}  // namespace jobtracker

#endif  // WORKER_SHUFFLE_FETCHER_H_
