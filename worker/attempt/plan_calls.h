#ifndef WORKER_ATTEMPT_PLAN_CALLS_H_
#define WORKER_ATTEMPT_PLAN_CALLS_H_

#include "absl/status/statusor.h"
#include "jobtracker/v1/plan_service.pb.h"
#include "worker/attempt/attempt_context.h"

namespace jobtracker {

// An attempt's calls to PlanService. Each waits for as long as the tracker is
// out of reach, or until the attempt must stop.
class PlanCalls {
 public:
  explicit PlanCalls(const AttemptContext& attempt);

  absl::StatusOr<v1::ListDataHostsResponse> ListDataHosts(
      const v1::ListDataHostsRequest& request);
  absl::StatusOr<v1::ListRacksResponse> ListRacks();
  // Sends what RunPlanTask has left in the attempt's scratch directory.
  absl::Status SubmitPlan();

 private:
  // Repeats `call` while it fails with a transient error.
  template <typename Response>
  absl::StatusOr<Response> Persist(
      absl::FunctionRef<absl::StatusOr<Response>()> call);

  const AttemptContext& attempt_;
  v1::PlanAttempt claim_;
};

}  // namespace jobtracker

#endif  // WORKER_ATTEMPT_PLAN_CALLS_H_
