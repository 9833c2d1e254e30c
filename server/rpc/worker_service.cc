#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/secrets.h"
#include "base/status.h"
#include "jobtracker/v1/leader_service.grpc.pb.h"
#include "jobtracker/v1/worker_service.grpc.pb.h"
#include "server/auth/tickets.h"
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
    return backend_.gate.Serve(context, response,
                               [&](TrackerLoop& loop, const Caller& caller) {
                                 return Read(loop, caller, *request);
                               });
  }

 private:
  CallQueue::OnHangUp OnRegister(grpc::ServerContext& context,
                                 const v1::RegisterRequest& request,
                                 Reply<v1::RegisterResponse> reply) const {
    const auto entry = backend_.gate.Enter(context);
    absl::StatusOr<WorkerInfo> info =
        entry.ok() ? ParseWorkerInfo(request.worker(), RandomNumber())
                   : entry.status();
    if (!info.ok()) {
      reply.Send(info.status());
      return nullptr;
    }
    info->credential = entry->caller.name();
    std::optional<Duration> trying_for;
    if (request.has_trying_for_ms())
      trying_for =
          Duration(std::clamp<int64_t>(request.trying_for_ms(), 0, INT32_MAX));
    entry->loop->Post([info = *std::move(info), trying_for,
                       reply = std::move(reply)](Tracker& tracker) mutable {
      tracker.Register(std::move(info), trying_for, std::move(reply));
    });
    return nullptr;
  }

  CallQueue::OnHangUp OnHeartbeat(grpc::ServerContext& context,
                                  const v1::HeartbeatRequest& request,
                                  Reply<v1::HeartbeatResponse> reply) const {
    const auto entry = backend_.gate.Enter(context);
    absl::StatusOr<WorkerCall> call =
        entry.ok() ? Check(request) : entry.status();
    if (!call.ok()) {
      reply.Send(call.status());
      return nullptr;
    }
    call->credential = entry->caller.name();
    entry->loop->PostHeartbeat(*std::move(call), std::move(reply));
    return [loop = entry->loop, session = request.session(),
            sequence = request.sequence()] {
      loop->Post([=](Tracker& tracker) { tracker.HangUp(session, sequence); });
    };
  }

  CallQueue::OnHangUp OnListMapOutputs(
      grpc::ServerContext& context, const v1::ListMapOutputsRequest& request,
      Reply<v1::ListMapOutputsResponse> reply) const {
    const auto entry = backend_.gate.Enter(context);
    absl::StatusOr<ReduceCall> call =
        entry.ok() ? ParseReduceCall(request) : entry.status();
    if (!call.ok()) {
      reply.Send(call.status());
      return nullptr;
    }
    call->credential = entry->caller.name();
    entry->loop->Post([call = *std::move(call),
                       reply = std::move(reply)](Tracker& tracker) mutable {
      tracker.ListMapOutputs(std::move(call), std::move(reply));
    });
    return nullptr;
  }

  absl::StatusOr<WorkerCall> Check(const v1::HeartbeatRequest& request) const {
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

  const Backend backend_;
  const Tickets tickets_;
};

// A user's waiting calls count like their others. Any number of workers may
// share a name. Returns false if it has refused the call.
template <typename Response>
bool CountIfUser(Gate& gate, const grpc::ServerContext& context,
                 Reply<Response>& reply) {
  const absl::StatusOr<Caller> caller = gate.Identify(context);
  if (caller.ok() && caller->role() != v1::ROLE_USER) return true;
  if (const absl::Status counted =
          caller.ok() ? gate.CountIn(*caller) : caller.status();
      !counted.ok()) {
    reply.Send(counted);
    return false;
  }
  reply = Reply<Response>([&gate, caller, reply = std::move(reply)](
                              absl::StatusOr<Response> result) mutable {
    gate.CountOut(*caller);
    reply.Send(std::move(result));
  });
  return true;
}

}  // namespace

std::unique_ptr<grpc::Service> MakeWorkerService(const Backend& backend,
                                                 CallQueue& queue) {
  return std::make_unique<WorkerService>(backend, queue);
}

std::unique_ptr<grpc::Service> MakeLeaderService(const Backend& backend,
                                                 CallQueue& queue) {
  using Service = v1::LeaderService::AsyncService;
  auto service = std::make_unique<Service>();
  queue.Serve<v1::AwaitLeadershipRequest, v1::AwaitLeadershipResponse>(
      service.get(), &Service::RequestAwaitLeadership,
      [backend](
          grpc::ServerContext& context,
          const v1::AwaitLeadershipRequest& request,
          Reply<v1::AwaitLeadershipResponse> reply) -> CallQueue::OnHangUp {
        backend.gate.TellOfTrackers(context);
        if (!CountIfUser(backend.gate, context, reply)) return nullptr;
        backend.leadership.Await(&context, request.after_epoch(),
                                 std::move(reply));
        return [backend, key = &context] { backend.leadership.Cancel(key); };
      });
  return service;
}

}  // namespace jobtracker
