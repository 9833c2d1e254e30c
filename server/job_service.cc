#include <algorithm>
#include <utility>

#include "base/status.h"
#include "jobtracker/v1/job_service.grpc.pb.h"
#include "server/job_queries.h"
#include "server/services.h"
#include "server/submission.h"
#include "server/views.h"

namespace jobtracker {
namespace {

using grpc::ServerContext;
using grpc::Status;
using StatusOrJob = absl::StatusOr<v1::JobStatus>;

class JobService final : public v1::JobService::Service {
 public:
  explicit JobService(const Backend& backend)
      : backend_(backend), submissions_(backend.store) {}

  Status NewJobId(ServerContext* context,
                  const v1::NewJobIdRequest* /*request*/,
                  v1::NewJobIdResponse* response) override {
    return backend_.gate.Serve(context, response, [](TrackerLoop& loop) {
      return loop.Ask<v1::NewJobIdResponse>([](Tracker& tracker) {
        v1::NewJobIdResponse issued;
        issued.set_job_id(ToString(tracker.NewJobId()));
        return issued;
      });
    });
  }

  Status SubmitJob(ServerContext* context,
                   grpc::ServerReader<v1::SubmitJobRequest>* stream,
                   v1::JobStatus* response) override {
    const auto read = [&](v1::SubmitJobRequest& next) -> absl::StatusOr<bool> {
      if (stream->Read(&next)) return !next.end();
      return absl::UnavailableError("the submission broke off before its end");
    };
    return backend_.gate.Serve(
        context, response, [&](TrackerLoop& loop) -> StatusOrJob {
          v1::SubmitJobRequest first;
          RETURN_IF_ERROR(read(first).status());
          ASSIGN_OR_RETURN(const JobId id, ReadJobId(first.job_id()));
          RETURN_IF_ERROR(submissions_.Accept(
              loop, backend_.config.Get()->limits, id, first.spec(), read));
          return Queries(loop).Status(id);
        });
  }

  Status GetJob(ServerContext* context, const v1::GetJobRequest* request,
                v1::JobStatus* response) override {
    constexpr int64_t kLongestWaitMillis = 10'000;
    const Duration wait(std::min(request->wait_ms(), kLongestWaitMillis));
    return ServeJob(
        context, *request, response, [&](TrackerLoop& loop, const JobId& id) {
          if (wait > Duration::zero()) {
            loop.Await<Done>([&](Tracker& tracker, Reply<Done> reply) {
                  tracker.AwaitJobEnd(id, wait, std::move(reply));
                })
                .IgnoreError();
          }
          return Queries(loop).Status(id);
        });
  }

  Status ListJobs(ServerContext* context, const v1::ListJobsRequest* request,
                  v1::ListJobsResponse* response) override {
    return backend_.gate.Serve(context, response, [&](TrackerLoop& loop) {
      return Queries(loop).List(*request);
    });
  }

  Status ListTasks(ServerContext* context, const v1::ListTasksRequest* request,
                   v1::ListTasksResponse* response) override {
    return ServeJob(context, *request, response,
                    [&](TrackerLoop& loop, const JobId& id) {
                      return Queries(loop).Tasks(id, *request);
                    });
  }

  Status ReadLog(ServerContext* context, const v1::ReadLogRequest* request,
                 v1::ReadLogResponse* response) override {
    return backend_.gate.Serve(context, response, [&](TrackerLoop& loop) {
      return Queries(loop).Log(*request);
    });
  }

  Status ExplainJob(ServerContext* context,
                    const v1::ExplainJobRequest* request,
                    v1::JobExplanation* response) override {
    return ServeJob(context, *request, response,
                    [&](TrackerLoop& loop, const JobId& id) {
                      return Queries(loop).Explanation(id);
                    });
  }

  Status KillJob(ServerContext* context, const v1::KillJobRequest* request,
                 v1::JobStatus* response) override {
    return ServeJob(
        context, *request, response, [&](TrackerLoop& loop, const JobId& id) {
          const absl::Status killed = loop.Change([&id](Tracker& tracker) {
            return tracker.scheduler().KillJob(id, "killed on request");
          });
          return AfterChange(loop, id, killed, v1::JOB_STATE_KILLED);
        });
  }

  Status RetryJob(ServerContext* context, const v1::RetryJobRequest* request,
                  v1::JobStatus* response) override {
    return ServeJob(
        context, *request, response,
        [&](TrackerLoop& loop, const JobId& id) -> StatusOrJob {
          RETURN_IF_ERROR(backend_.history.Retry(loop, id, request->run()));
          return Queries(loop).Status(id);
        });
  }

  Status SetJobPriority(ServerContext* context,
                        const v1::SetJobPriorityRequest* request,
                        v1::JobStatus* response) override {
    return ServeJob(context, *request, response,
                    [&](TrackerLoop& loop, const JobId& id) -> StatusOrJob {
                      if (!IsSet(request->priority()))
                        return Invalid("no such priority");
                      return AfterChange(
                          loop, id, loop.Change([&](Tracker& tracker) {
                            return tracker.scheduler().SetPriority(
                                id, static_cast<Priority>(request->priority()));
                          }));
                    });
  }

 private:
  static absl::StatusOr<JobId> ReadJobId(const std::string& text) {
    if (const std::optional<JobId> id = ParseJobId(text)) return *id;
    return absl::NotFoundError(absl::StrCat(
        "there is no job '", text, "'; IDs look like job_202601311200_0001"));
  }

  JobQueries Queries(TrackerLoop& loop) const {
    return {loop, backend_.store, backend_.history};
  }

  // For a request with a `job_id`: calls `handle(TrackerLoop&, JobId)`.
  template <typename Request, typename Response, typename Handler>
  Status ServeJob(ServerContext* context, const Request& request,
                  Response* response, Handler handle) {
    return backend_.gate.Serve(
        context, response, [&](TrackerLoop& loop) -> absl::StatusOr<Response> {
          ASSIGN_OR_RETURN(const JobId id, ReadJobId(request.job_id()));
          return handle(loop, id);
        });
  }

  // The scheduler does not know a job that has ended. That is an error, unless
  // the job ended in the state that the change was to bring about.
  StatusOrJob AfterChange(TrackerLoop& loop, const JobId& id,
                          const absl::Status& change,
                          v1::JobState goal = v1::JOB_STATE_UNSPECIFIED) const {
    if (!absl::IsNotFound(change)) RETURN_IF_ERROR(change);
    ASSIGN_OR_RETURN(v1::JobStatus status, Queries(loop).Status(id));
    if (change.ok() || status.state() == goal) return status;
    return absl::FailedPreconditionError(
        absl::StrCat("too late: ", ToString(id), " has ended"));
  }

  const Backend backend_;
  Submissions submissions_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeJobService(const Backend& backend) {
  return std::make_unique<JobService>(backend);
}

}  // namespace jobtracker
