#include <optional>
#include <string>

#include "base/status.h"
#include "jobtracker/v1/plan_service.grpc.pb.h"
#include "server/convert/data_hosts.h"
#include "server/jobs/plan.h"
#include "server/rpc/services.h"
#include "server/rpc/upload_stream.h"

namespace jobtracker {
namespace {

// An attempt that plans a job's input.
struct Planner {
  AttemptId attempt;
  // The job's owner.
  std::string user;
};

absl::StatusOr<Planner> CheckIsPlanning(TrackerLoop& loop, const Caller& caller,
                                        const v1::PlanAttempt& claim) {
  const std::optional<AttemptId> id = ParseAttemptId(claim.attempt_id());
  if (!id) return Invalid("'", claim.attempt_id(), "' is no attempt ID");
  RETURN_IF_ERROR(
      loop.sessions().CheckHolds(claim.session(), caller.name(), id->task.job));
  return loop.Ask<Planner>(
      [&](const Tracker& tracker) -> absl::StatusOr<Planner> {
        ASSIGN_OR_RETURN(const JobInProgress* job,
                         tracker.FindPlanningJob(claim.session(), *id));
        return Planner{*id, job->settings().user};
      });
}

class PlanService final : public v1::PlanService::Service {
 public:
  explicit PlanService(const Backend& backend) : backend_(backend) {}

  grpc::Status ListHostsForPlan(grpc::ServerContext* context,
                                const v1::ListHostsForPlanRequest* request,
                                v1::ListDataHostsResponse* response) override {
    return Answer(context, request->attempt(), response,
                  [request](const Tracker& tracker, const Planner& planner) {
                    return DataHostsOf(tracker.cluster(), tracker.tickets(),
                                       planner.user, request->request());
                  });
  }

  grpc::Status ListRacks(grpc::ServerContext* context,
                         const v1::ListRacksRequest* request,
                         v1::ListRacksResponse* response) override {
    return Answer(context, request->attempt(), response,
                  [](const Tracker& tracker, const Planner&) {
                    const Cluster& cluster = tracker.cluster();
                    v1::ListRacksResponse racks;
                    for (const Worker& worker : cluster.workers().all()) {
                      (*racks.mutable_rack_of_host())[worker.info().host] =
                          cluster.topology().rack_name(worker.rack());
                    }
                    return racks;
                  });
  }

  grpc::Status SubmitPlan(grpc::ServerContext* context,
                          grpc::ServerReader<v1::SubmitPlanRequest>* reader,
                          v1::SubmitPlanResponse* response) override {
    UploadStream stream(*context, *reader, backend_.authorizer);
    return backend_.router.Serve(
        context, response,
        [&](TrackerLoop& loop,
            const Caller& caller) -> absl::StatusOr<v1::SubmitPlanResponse> {
          ASSIGN_OR_RETURN(const v1::SubmitPlanRequest first, stream.Read());
          ASSIGN_OR_RETURN(const Planner planner,
                           CheckIsPlanning(loop, caller, first.attempt()));
          RETURN_IF_ERROR(backend_.uploads.Run(
              planner.attempt.task.job, planner.user, stream.Rest(),
              [&](const Upload& upload) {
                return AcceptPlan(loop, backend_.config.Get()->limits,
                                  first.attempt().session(), planner.attempt,
                                  first.spec(), upload);
              }));
          return v1::SubmitPlanResponse();
        });
  }

 private:
  // Answers with `query(Tracker, Planner)`, which runs on the event loop.
  template <typename Response, typename Query>
  grpc::Status Answer(grpc::ServerContext* context,
                      const v1::PlanAttempt& claim, Response* response,
                      Query query) const {
    return backend_.router.Serve(
        context, response,
        [&](TrackerLoop& loop,
            const Caller& caller) -> absl::StatusOr<Response> {
          ASSIGN_OR_RETURN(const Planner planner,
                           CheckIsPlanning(loop, caller, claim));
          return loop.Ask<Response>(
              [&](const Tracker& tracker) { return query(tracker, planner); });
        });
  }

  const Backend backend_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakePlanService(const Backend& backend) {
  return std::make_unique<PlanService>(backend);
}

}  // namespace jobtracker
