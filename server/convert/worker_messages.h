// The worker service's messages, to and from the scheduler's values. Nothing
// that a worker sends gets past here unchecked.

#ifndef SERVER_CONVERT_WORKER_MESSAGES_H_
#define SERVER_CONVERT_WORKER_MESSAGES_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "scheduler/scheduler.h"

namespace jobtracker {

absl::StatusOr<WorkerInfo> ParseWorkerInfo(const v1::WorkerInfo& info,
                                           SessionId session);

// A heartbeat, with the parts that are not the scheduler's business.
struct WorkerCall {
  Heartbeat heartbeat;
  int epoch = 0;
  bool leaving = false;
  // Serialized LogTailsRecords.
  std::vector<std::pair<AttemptId, std::string>> log_tails;
  std::vector<v1::LogAnswer> log_answers;
  std::string credential;
  std::vector<JobId> held_jobs;
};

absl::StatusOr<WorkerCall> ParseHeartbeat(const v1::HeartbeatRequest& request);

// Leaves out the launches and commits that would make it too large. The orders
// for the next heartbeat have them again.
// `finish` completes each launch, before its size is counted.
v1::HeartbeatResponse ToProto(
    const Orders& orders,
    absl::FunctionRef<void(const JobId&, v1::Launch&)> finish);

// A reduce's question about map output.
struct ReduceCall {
  SessionId session = 0;
  AttemptId reduce;
  int epoch = 0;
  size_t cursor = 0;
  Duration wait{};
  // Damaged or missing output comes first, then that which is out of reach.
  std::vector<FetchFailure> failures;
  std::string credential;
};

absl::StatusOr<ReduceCall> ParseReduceCall(
    const v1::ListMapOutputsRequest& request);
v1::ListMapOutputsResponse ToProto(const MapOutputPage& page);

}  // namespace jobtracker

#endif  // SERVER_CONVERT_WORKER_MESSAGES_H_
