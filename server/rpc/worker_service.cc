#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/secrets.h"
#include "base/status.h"
#include "jobtracker/v1/worker_service.grpc.pb.h"
#include "server/auth/tickets.h"
#include "server/convert/data_hosts.h"
#include "server/convert/decoded_split.h"
#include "server/convert/worker_messages.h"
#include "server/rpc/services.h"
#include "server/store/job_files.h"
#include "splitmeta/job_files.h"

namespace jobtracker {
namespace {

constexpr int64_t kMaxJobFileReadBytes = 1 << 20;

using WorkerServiceBase = v1::WorkerService::WithAsyncMethod_Register<
    v1::WorkerService::WithAsyncMethod_Heartbeat<
        v1::WorkerService::WithAsyncMethod_ListMapOutputs<
            v1::WorkerService::Service>>>;

class WorkerService final : public WorkerServiceBase {
 public:
  WorkerService(const Backend& backend, CallQueue& queue)
      : backend_(backend),
        tickets_(backend.credentials.secrets().ticket_key()) {
    queue.Serve<v1::RegisterRequest, v1::RegisterResponse>(
        this, &WorkerService::RequestRegister,
        std::bind_front(&WorkerService::OnRegister, this));
    queue.Serve<v1::HeartbeatRequest, v1::HeartbeatResponse>(
        this, &WorkerService::RequestHeartbeat,
        std::bind_front(&WorkerService::OnHeartbeat, this));
    queue.Serve<v1::ListMapOutputsRequest, v1::ListMapOutputsResponse>(
        this, &WorkerService::RequestListMapOutputs,
        std::bind_front(&WorkerService::OnListMapOutputs, this));
  }

  grpc::Status ReadJobFile(grpc::ServerContext* context,
                           const v1::ReadJobFileRequest* request,
                           v1::ReadJobFileResponse* response) override {
    return backend_.router.Serve(context, response,
                                 [&](TrackerLoop& loop, const Caller& caller) {
                                   return Read(loop, caller, *request);
                                 });
  }

  grpc::Status DecodeSplit(grpc::ServerContext* context,
                           const v1::DecodeSplitRequest* request,
                           v1::DecodeSplitResponse* response) override {
    return backend_.router.Serve(context, response,
                                 [&](TrackerLoop& loop, const Caller& caller) {
                                   return Decode(loop, caller, *request);
                                 });
  }

  grpc::Status GetDataHost(grpc::ServerContext* context,
                           const v1::GetDataHostRequest* request,
                           v1::DataHost* response) override {
    return backend_.router.Serve(
        context, response,
        [request](TrackerLoop& loop,
                  const Caller& caller) -> absl::StatusOr<v1::DataHost> {
          const std::optional<JobId> job = ParseJobId(request->job_id());
          if (!job) return Invalid("'", request->job_id(), "' is no job ID");
          RETURN_IF_ERROR(loop.sessions().CheckHolds(request->session(),
                                                     caller.name(), *job));
          return loop.Ask<v1::DataHost>([&](Tracker& tracker) {
            return DataHostForJob(tracker.cluster(), tracker.tickets(), *job,
                                  request->host());
          });
        });
  }

 private:
  CallQueue::OnHangUp OnRegister(grpc::ServerContext& context,
                                 const v1::RegisterRequest& request,
                                 Reply<v1::RegisterResponse> reply) const {
    const auto route = backend_.router.FindRoute(context);
    absl::StatusOr<WorkerInfo> info =
        route.ok() ? ParseWorkerInfo(request.worker(), RandomNumber())
                   : route.status();
    if (!info.ok()) {
      reply.Send(info.status());
      return nullptr;
    }
    info->credential = route->caller.name();
    std::optional<Duration> trying_for;
    if (request.has_trying_for_ms())
      trying_for =
          Duration(std::clamp<int64_t>(request.trying_for_ms(), 0, INT32_MAX));
    route->loop->Post([info = *std::move(info), trying_for,
                       reply = std::move(reply)](Tracker& tracker) mutable {
      tracker.Register(std::move(info), trying_for, std::move(reply));
    });
    return nullptr;
  }

  CallQueue::OnHangUp OnHeartbeat(grpc::ServerContext& context,
                                  const v1::HeartbeatRequest& request,
                                  Reply<v1::HeartbeatResponse> reply) const {
    const auto route = backend_.router.FindRoute(context);
    absl::StatusOr<WorkerCall> call =
        route.ok() ? ParseAndCheckTickets(request) : route.status();
    if (!call.ok()) {
      reply.Send(call.status());
      return nullptr;
    }
    call->credential = route->caller.name();
    route->loop->PostHeartbeat(*std::move(call), std::move(reply));
    return [loop = route->loop, session = request.session(),
            sequence = request.sequence()] {
      loop->Post([=](Tracker& tracker) { tracker.HangUp(session, sequence); });
    };
  }

  CallQueue::OnHangUp OnListMapOutputs(
      grpc::ServerContext& context, const v1::ListMapOutputsRequest& request,
      Reply<v1::ListMapOutputsResponse> reply) const {
    const auto route = backend_.router.FindRoute(context);
    absl::StatusOr<ReduceCall> call =
        route.ok() ? ParseReduceCall(request) : route.status();
    if (!call.ok()) {
      reply.Send(call.status());
      return nullptr;
    }
    call->credential = route->caller.name();
    route->loop->Post([call = *std::move(call),
                       reply = std::move(reply)](Tracker& tracker) mutable {
      tracker.ListMapOutputs(std::move(call), std::move(reply));
    });
    return nullptr;
  }

  absl::StatusOr<WorkerCall> ParseAndCheckTickets(
      const v1::HeartbeatRequest& request) const {
    ASSIGN_OR_RETURN(WorkerCall call, ParseHeartbeat(request));
    RETURN_IF_ERROR(tickets_.CheckReports(request));
    return call;
  }

  absl::StatusOr<v1::ReadJobFileResponse> Read(
      TrackerLoop& loop, const Caller& caller,
      const v1::ReadJobFileRequest& request) const {
    absl::string_view path = request.file();
    const bool is_ours = absl::ConsumePrefix(&path, kJobFileScheme);
    const std::pair<absl::string_view, absl::string_view> job_and_name =
        absl::StrSplit(path, absl::MaxSplits('/', 1));
    const std::optional<JobId> job = ParseJobId(job_and_name.first);
    if (!is_ours || !job) {
      return Invalid("'", request.file(), "' is not the file of a job");
    }
    if (request.length() < 0) return Invalid("the length is negative");
    RETURN_IF_ERROR(
        loop.sessions().CheckHolds(request.session(), caller.name(), *job));
    ASSIGN_OR_RETURN(
        FilePiece piece,
        loop.job_files().Read(
            backend_.store, *job, job_and_name.second, request.offset(),
            std::min(request.length(), kMaxJobFileReadBytes)));
    v1::ReadJobFileResponse response;
    response.set_data(std::move(piece.data));
    response.set_end_of_file(piece.end_of_file);
    return response;
  }

  absl::StatusOr<v1::DecodeSplitResponse> Decode(
      TrackerLoop& loop, const Caller& caller,
      const v1::DecodeSplitRequest& request) const {
    v1::ReadJobFileRequest read;
    read.set_session(request.session());
    read.set_file(request.split_index().split_location());
    read.set_offset(request.split_index().start_offset());
    read.set_length(
        request.split_size() == 0
            ? kMaxDecodedSplitBytes
            : std::min(request.split_size(), kMaxDecodedSplitBytes));
    ASSIGN_OR_RETURN(const v1::ReadJobFileResponse record,
                     Read(loop, caller, read));
    return DecodeSplitRecord(record.data());
  }

  const Backend backend_;
  const Tickets tickets_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeWorkerService(const Backend& backend,
                                                 CallQueue& queue) {
  return std::make_unique<WorkerService>(backend, queue);
}

}  // namespace jobtracker
