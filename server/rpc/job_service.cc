#include <algorithm>
#include <utility>

#include "base/kerberos.h"
#include "base/status.h"
#include "base/text.h"
#include "jobtracker/v1/job_service.grpc.pb.h"
#include "proto/job_key.h"
#include "server/auth/tickets.h"
#include "server/convert/data_hosts.h"
#include "server/convert/views.h"
#include "server/jobs/job_lists.h"
#include "server/jobs/job_queries.h"
#include "server/jobs/retry.h"
#include "server/jobs/submission.h"
#include "server/rpc/services.h"
#include "server/rpc/upload_stream.h"
#include "server/store/job_files.h"
#include "server/store/records.h"
#include "splitmeta/job_files.h"

namespace jobtracker {
namespace {

using grpc::ServerContext;
using grpc::Status;
using StatusOrJob = absl::StatusOr<v1::JobStatus>;

class JobService final : public v1::JobService::Service {
 public:
  explicit JobService(const Backend& backend)
      : backend_(backend),
        tickets_(backend.credentials.secrets().ticket_key()) {}

  Status NewJobId(ServerContext* context,
                  const v1::NewJobIdRequest* /*request*/,
                  v1::NewJobIdResponse* response) override {
    return backend_.router.Serve(
        context, response,
        [this](TrackerLoop& loop,
               const Caller& caller) -> absl::StatusOr<v1::NewJobIdResponse> {
          ASSIGN_OR_RETURN(const JobId id,
                           loop.Ask<JobId>([](Tracker& tracker) {
                             return tracker.NewJobId();
                           }));
          v1::NewJobIdResponse issued;
          issued.set_job_id(ToString(id));
          issued.set_ticket(tickets_.ForJobId(ToString(id), caller.name()));
          return issued;
        });
  }

  Status SubmitJob(ServerContext* context,
                   grpc::ServerReader<v1::SubmitJobRequest>* reader,
                   v1::JobStatus* response) override {
    UploadStream stream(*context, *reader, backend_.authorizer);
    return backend_.router.Serve(
        context, response,
        [&](TrackerLoop& loop, const Caller& caller) -> StatusOrJob {
          ASSIGN_OR_RETURN(v1::SubmitJobRequest first, stream.Read());
          ASSIGN_OR_RETURN(const JobId id,
                           Submit(loop, caller, first, stream.Rest()));
          return Queries(loop, caller).Status(id);
        });
  }

  Status GetJobByKey(ServerContext* context,
                     const v1::GetJobByKeyRequest* request,
                     v1::JobStatus* response) override {
    return backend_.router.Serve(
        context, response,
        [&](TrackerLoop& loop, const Caller& caller) -> StatusOrJob {
          ASSIGN_OR_RETURN(const JobId id,
                           FindJobByKey(loop, caller.name(), *request));
          return Queries(loop, caller).Status(id);
        });
  }

  Status GetJob(ServerContext* context, const v1::GetJobRequest* request,
                v1::JobStatus* response) override {
    constexpr int64_t kLongestWaitMillis = 10'000;
    const Duration wait(std::min(request->wait_ms(), kLongestWaitMillis));
    return ServeJob(
        context, *request, response,
        [&](TrackerLoop& loop, const Caller& caller, const JobId& id) {
          if (wait > Duration::zero()) {
            loop.Await<Done>([&](Tracker& tracker, Reply<Done> reply) {
                  tracker.AwaitJobEnd(id, wait, std::move(reply));
                })
                .IgnoreError();
          }
          return Queries(loop, caller).Status(id);
        });
  }

  Status ListJobs(ServerContext* context, const v1::ListJobsRequest* request,
                  v1::ListJobsResponse* response) override {
    return backend_.router.Serve(
        context, response, [&](TrackerLoop& loop, const Caller& caller) {
          return JobLists(loop, backend_.store, caller).Page(*request);
        });
  }

  Status ListTasks(ServerContext* context, const v1::ListTasksRequest* request,
                   v1::ListTasksResponse* response) override {
    return ServeJob(
        context, *request, response,
        [&](TrackerLoop& loop, const Caller& caller, const JobId& id) {
          return Queries(loop, caller).Tasks(id, *request);
        });
  }

  Status ReadLog(ServerContext* context, const v1::ReadLogRequest* request,
                 v1::ReadLogResponse* response) override {
    return backend_.router.Serve(
        context, response,
        [&](TrackerLoop& loop,
            const Caller& caller) -> absl::StatusOr<v1::ReadLogResponse> {
          return Queries(loop, caller).Log(*request);
        });
  }

  Status ExplainJob(ServerContext* context,
                    const v1::ExplainJobRequest* request,
                    v1::JobExplanation* response) override {
    return ServeJob(
        context, *request, response,
        [&](TrackerLoop& loop, const Caller& caller, const JobId& id) {
          return Queries(loop, caller).Explanation(id);
        });
  }

  Status KillJob(ServerContext* context, const v1::KillJobRequest* request,
                 v1::JobStatus* response) override {
    return ServeJob(
        context, *request, response,
        [&](TrackerLoop& loop, const Caller& caller, const JobId& id) {
          const auto killed =
              loop.Await<Done>([&id](Tracker& tracker, Reply<Done> reply) {
                tracker.KillJob(id, std::move(reply));
              });
          return AfterChange(loop, caller, id, killed.status(),
                             v1::JOB_STATE_KILLED);
        });
  }

  Status RetryJob(ServerContext* context, const v1::RetryJobRequest* request,
                  v1::JobStatus* response) override {
    v1::RetryJobWithFilesRequest with_no_files;
    *with_no_files.mutable_retry() = *request;
    return backend_.router.Serve(
        context, response, [&](TrackerLoop& loop, const Caller& caller) {
          return Retry(loop, caller, with_no_files, Upload());
        });
  }

  Status RetryJobWithFiles(
      ServerContext* context,
      grpc::ServerReader<v1::RetryJobWithFilesRequest>* reader,
      v1::JobStatus* response) override {
    UploadStream stream(*context, *reader, backend_.authorizer);
    return backend_.router.Serve(
        context, response,
        [&](TrackerLoop& loop, const Caller& caller) -> StatusOrJob {
          ASSIGN_OR_RETURN(const auto first, stream.Read());
          return Retry(loop, caller, first, stream.Rest());
        });
  }

  Status SetJobPriority(ServerContext* context,
                        const v1::SetJobPriorityRequest* request,
                        v1::JobStatus* response) override {
    return ServeJob(
        context, *request, response,
        [&](TrackerLoop& loop, const Caller& caller,
            const JobId& id) -> StatusOrJob {
          if (!IsSet(request->priority())) {
            return Invalid("no such priority");
          }
          const auto priority = static_cast<Priority>(request->priority());
          const auto changed =
              loop.Await<Done>([&](Tracker& tracker, Reply<Done> reply) {
                tracker.SetPriority(id, priority, std::move(reply));
              });
          return AfterChange(loop, caller, id, changed.status());
        });
  }

  Status GetHdfsSettings(ServerContext* context,
                         const v1::GetHdfsSettingsRequest* /*request*/,
                         v1::GetHdfsSettingsResponse* response) override {
    return backend_.router.Serve(
        context, response, [this](TrackerLoop&, const Caller&) {
          const auto config = backend_.config.Get();
          v1::GetHdfsSettingsResponse found;
          found.mutable_settings()->insert(config->hdfs.begin(),
                                           config->hdfs.end());
          return found;
        });
  }

  Status GetTokenRenewal(ServerContext* context,
                         const v1::GetTokenRenewalRequest* request,
                         v1::TokenRenewal* response) override {
    return backend_.router.Serve(
        context, response, [&](TrackerLoop&, const Caller&) {
          v1::TokenRenewal renewal;
          renewal.set_renewer(ToValidUtf8(KerberosPrincipal().value_or("")));
          for (const std::string& issuer : request->issuers()) {
            if (backend_.issuers.Find(issuer) == nullptr) {
              renewal.add_unknown_issuers(issuer);
            }
          }
          return renewal;
        });
  }

  Status ReadSubmittedFile(ServerContext* context,
                           const v1::ReadSubmittedFileRequest* request,
                           v1::ReadSubmittedFileResponse* response) override {
    return ServeJob(
        context, *request, response,
        [&](TrackerLoop&, const Caller& caller,
            const JobId& id) -> absl::StatusOr<v1::ReadSubmittedFileResponse> {
          const absl::string_view name = request->file_name();
          ASSIGN_OR_RETURN(const auto record, backend_.history.Find(id));
          const std::string stored = records::FilesOf(record).StoredName(
              name.empty() ? kJobFileName : name);
          ASSIGN_OR_RETURN(
              FilePiece piece,
              ReadJobFilePiece(backend_.store, id, stored, request->offset()));
          v1::ReadSubmittedFileResponse part;
          part.set_data(std::move(piece.data));
          part.set_end_of_file(piece.end_of_file);
          part.set_is_callers_job(record.summary().user() == caller.name());
          return part;
        });
  }

  Status ListDataHosts(ServerContext* context,
                       const v1::ListDataHostsRequest* request,
                       v1::ListDataHostsResponse* response) override {
    return backend_.router.Serve(
        context, response, [request](TrackerLoop& loop, const Caller& caller) {
          return loop.Ask<v1::ListDataHostsResponse>([&](Tracker& tracker) {
            return DataHostsOf(tracker.cluster(), tracker.tickets(),
                               caller.name(), *request);
          });
        });
  }

 private:
  JobQueries Queries(TrackerLoop& loop, const Caller& caller) const {
    return {loop, backend_.store, backend_.history, caller};
  }

  // Returns the ID of the new job, or else of the one that has its key.
  absl::StatusOr<JobId> Submit(TrackerLoop& loop, const Caller& caller,
                               v1::SubmitJobRequest& first,
                               const Upload& upload) const {
    ASSIGN_OR_RETURN(const JobId id, ReadJobId(first.job_id()));
    if (!tickets_.IsForJobId(first.ticket(), ToString(id), caller.name())) {
      return Invalid(
          "the job ID and its ticket must come from the caller's own NewJobId");
    }
    v1::JobSpec& spec = *first.mutable_spec();
    RETURN_IF_ERROR(CheckQueue(caller, spec.queue()));
    for (const std::string& predecessor : spec.after()) {
      ASSIGN_OR_RETURN(const JobId other,
                       Queries(loop, caller).Authorize(predecessor));
      RETURN_IF_ERROR(backend_.history.Find(other).status());
    }
    spec.set_user(caller.name());
    const absl::Status accepted = backend_.uploads.Run(
        id, caller.name(), upload, [&](const Upload& watched) {
          return AcceptJob(loop, backend_.config.Get()->limits, id, first,
                           watched);
        });
    if (accepted.ok()) return id;
    if (spec.key().empty() || absl::IsUnavailable(accepted)) return accepted;
    // A repeated submission succeeds even where a new job would be refused.
    absl::StatusOr<JobId> earlier =
        FindJobByKey(loop, caller.name(), KeyRequestOf(spec));
    if (!absl::IsNotFound(earlier.status())) return earlier;
    return absl::IsAlreadyExists(accepted)
               ? absl::UnavailableError("the key's job has just been deleted")
               : accepted;
  }

  StatusOrJob Retry(TrackerLoop& loop, const Caller& caller,
                    const v1::RetryJobWithFilesRequest& request,
                    const Upload& upload) const {
    JobQueries queries = Queries(loop, caller);
    ASSIGN_OR_RETURN(const JobId id,
                     queries.Authorize(request.retry().job_id()));
    ASSIGN_OR_RETURN(const v1::JobStatus before, queries.Status(id));
    RETURN_IF_ERROR(CheckQueue(caller, before.queue()));
    RETURN_IF_ERROR(backend_.uploads.Run(
        id, before.user(), upload, [&](const Upload& watched) {
          return jobtracker::RetryJob(loop, backend_.config.Get()->limits, id,
                                      request, caller.name(), watched);
        }));
    return queries.Status(id);
  }

  absl::Status CheckQueue(const Caller& caller, const std::string& name) const {
    const std::string queue = name.empty() ? JobSettings().queue : name;
    const auto config = backend_.config.Get();
    const auto users = config->users_of_queue.find(queue);
    if (caller.role() == v1::ROLE_ADMIN ||
        users == config->users_of_queue.end() ||
        users->second.contains(caller.name())) {
      return absl::OkStatus();
    }
    return absl::PermissionDeniedError(
        absl::StrCat("the queue ", queue, " is not open to ", caller.name(),
                     "; choose another with --queue"));
  }

  // For a request with the `job_id` of one of the caller's jobs: calls
  // `handle(TrackerLoop&, Caller, JobId)`.
  template <typename Request, typename Response, typename Handler>
  Status ServeJob(ServerContext* context, const Request& request,
                  Response* response, Handler handle) {
    return backend_.router.Serve(
        context, response,
        [&](TrackerLoop& loop,
            const Caller& caller) -> absl::StatusOr<Response> {
          ASSIGN_OR_RETURN(const JobId id,
                           Queries(loop, caller).Authorize(request.job_id()));
          return handle(loop, caller, id);
        });
  }

  // Returns the job's status after a change, whose result is `change`. If the
  // job had ended already, that is an error unless it ended in the `goal`
  // state.
  StatusOrJob AfterChange(TrackerLoop& loop, const Caller& caller,
                          const JobId& id, const absl::Status& change,
                          v1::JobState goal = v1::JOB_STATE_UNSPECIFIED) const {
    if (!absl::IsNotFound(change)) RETURN_IF_ERROR(change);
    ASSIGN_OR_RETURN(v1::JobStatus status, Queries(loop, caller).Status(id));
    if (change.ok() || status.state() == goal) return status;
    return absl::FailedPreconditionError(
        absl::StrCat("too late: ", ToString(id), " has ended"));
  }

  const Backend backend_;
  const Tickets tickets_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeJobService(const Backend& backend) {
  return std::make_unique<JobService>(backend);
}

}  // namespace jobtracker
