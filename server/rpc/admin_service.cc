#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "jobtracker/v1/admin_service.grpc.pb.h"
#include "server/convert/cluster_views.h"
#include "server/rpc/services.h"
#include "server/store/backup.h"

namespace jobtracker {
namespace {

using grpc::ServerContext;
using grpc::Status;

constexpr Duration kPassLifetime = std::chrono::hours(12);

class AdminService final : public v1::AdminService::Service {
 public:
  explicit AdminService(const Backend& backend) : backend_(backend) {}

  Status GetCluster(ServerContext* context,
                    const v1::GetClusterRequest* /*request*/,
                    v1::ClusterStatus* response) override {
    return backend_.router.Serve(
        context, response,
        [this](TrackerLoop& loop, const Caller&) { return Describe(loop); });
  }

  Status ListWorkers(ServerContext* context,
                     const v1::ListWorkersRequest* request,
                     v1::ListWorkersResponse* response) override {
    return Show(context, response, [request](Tracker& tracker) {
      return WorkersOf(tracker.cluster(), *request);
    });
  }

  Status ListQueues(ServerContext* context,
                    const v1::ListQueuesRequest* /*request*/,
                    v1::ListQueuesResponse* response) override {
    return backend_.router.Serve(
        context, response, [this](TrackerLoop& loop, const Caller& caller) {
          return DescribeQueues(loop, caller);
        });
  }

  Status SignIn(ServerContext* context, const v1::SignInRequest* /*request*/,
                v1::SignInResponse* response) override {
    return backend_.router.Serve(
        context, response, [this](TrackerLoop&, const Caller& caller) {
          const Time expiry = Now() + kPassLifetime;
          v1::SignInResponse link;
          link.set_url(absl::StrCat(
              backend_.web_url,
              "#pass=", backend_.credentials.MakePass(caller.name(), expiry)));
          link.set_expiry_time_ms(ToMillis(expiry));
          return link;
        });
  }

  Status SetHostDrained(ServerContext* context,
                        const v1::SetHostDrainedRequest* request,
                        v1::SetHostDrainedResponse* response) override {
    return backend_.router.Serve(context, response,
                                 [request](TrackerLoop& loop, const Caller&) {
                                   return Drain(loop, *request);
                                 });
  }

  Status RetireHost(ServerContext* context,
                    const v1::RetireHostRequest* request,
                    v1::RetireHostResponse* response) override {
    using Response = v1::RetireHostResponse;
    return backend_.router.Serve(
        context, response, [request](TrackerLoop& loop, const Caller& caller) {
          auto retired = loop.Await<Response>(
              [request](Tracker& tracker, Reply<Response> reply) {
                tracker.RetireHost(request->host(), std::move(reply));
              });
          if (retired.ok()) {
            LogInfo(caller.name(), " retires ", request->host());
          }
          return retired;
        });
  }

  Status ReloadConfig(ServerContext* context,
                      const v1::ReloadConfigRequest* /*request*/,
                      v1::ReloadConfigResponse* response) override {
    return backend_.router.Serve(
        context, response,
        [this](TrackerLoop& loop, const Caller&) { return Reload(loop); });
  }

  Status IssueCredential(ServerContext* context,
                         const v1::IssueCredentialRequest* request,
                         v1::Credential* response) override {
    return backend_.router.Serve(
        context, response, [&](TrackerLoop& loop, const Caller& caller) {
          auto issued = backend_.credentials.Issue(loop.store(), *request);
          if (issued.ok()) {
            LogInfo(caller.name(), " issues credentials of ",
                    v1::Role_Name(issued->role()), " to ", issued->name());
          }
          return issued;
        });
  }

  Status ListCredentials(ServerContext* context,
                         const v1::ListCredentialsRequest* /*request*/,
                         v1::ListCredentialsResponse* response) override {
    return backend_.router.Serve(context, response,
                                 [this](TrackerLoop&, const Caller&) {
                                   return backend_.credentials.List();
                                 });
  }

  Status RevokeCredential(ServerContext* context,
                          const v1::RevokeCredentialRequest* request,
                          v1::Credential* response) override {
    return backend_.router.Serve(context, response,
                                 [&](TrackerLoop& loop, const Caller& caller) {
                                   return Revoke(loop, caller, request->name());
                                 });
  }

  Status ReadStore(ServerContext* context,
                   const v1::ReadStoreRequest* /*request*/,
                   grpc::ServerWriter<v1::ReadStoreResponse>* stream) override {
    const auto send = [&](const v1::ReadStoreResponse& part) -> absl::Status {
      // A backup may take long enough for its credentials to be revoked.
      RETURN_IF_ERROR(backend_.authorizer.Identify(*context).status());
      return stream->Write(part) ? absl::OkStatus()
                                 : absl::CancelledError("the caller is gone");
    };
    const absl::StatusOr<Caller> caller =
        backend_.authorizer.Identify(*context);
    if (!caller.ok()) return ToGrpc(caller.status());
    const auto permit = backend_.limiter.Admit(*caller);
    if (!permit.ok()) return ToGrpc(permit.status());
    LogInfo(caller->name(), " takes a backup");
    return ToGrpc(
        SendStore(backend_.store, send, [context] { context->TryCancel(); }));
  }

 private:
  absl::StatusOr<v1::ClusterStatus> Describe(TrackerLoop& loop) const {
    ASSIGN_OR_RETURN(
        v1::ClusterStatus status,
        loop.Ask<v1::ClusterStatus>([](Tracker& tracker) {
          v1::ClusterStatus seen = StatusOf(tracker.cluster());
          seen.set_store_error(ToValidUtf8(tracker.store_status().message()));
          return seen;
        }));
    status.set_version(JOBTRACKER_VERSION);
    status.set_start_time_ms(ToMillis(start_time_));
    const Ledger::Totals stored = loop.store().ledger().Total();
    status.set_store_bytes(stored.ended_bytes + stored.unfinished_bytes);
    status.set_max_store_bytes(loop.store().limits().max_store_size);
    status.set_store_is_shared(backend_.store.is_shared());
    status.set_web_url(backend_.web_url);
    return status;
  }

  absl::StatusOr<v1::ListQueuesResponse> DescribeQueues(
      TrackerLoop& loop, const Caller& caller) const {
    const auto config = backend_.config.Get();
    const auto admits_caller = [&](const std::string& queue) {
      const auto users = config->users_of_queue.find(queue);
      return caller.role() == v1::ROLE_ADMIN ||
             users == config->users_of_queue.end() ||
             users->second.contains(caller.name());
    };
    return loop.Ask<v1::ListQueuesResponse>([&](Tracker& tracker) {
      v1::ListQueuesResponse list = QueuesOf(tracker.cluster());
      for (v1::QueueStatus& queue : *list.mutable_queues()) {
        // One that is no longer configured is listed until its jobs have ended.
        queue.set_is_open_to_caller(
            admits_caller(queue.name()) &&
            tracker.cluster().queues().CheckOpen(queue.name()).ok());
      }
      return list;
    });
  }

  template <typename Response, typename View>
  Status Show(ServerContext* context, Response* response, View view) const {
    return backend_.router.Serve(context, response,
                                 [&view](TrackerLoop& loop, const Caller&) {
                                   return loop.Ask<Response>(view);
                                 });
  }

  static absl::StatusOr<v1::SetHostDrainedResponse> Drain(
      TrackerLoop& loop, const v1::SetHostDrainedRequest& request) {
    using Response = v1::SetHostDrainedResponse;
    ASSIGN_OR_RETURN(
        Response response,
        loop.Await<Response>([&](Tracker& tracker, Reply<Response> reply) {
          tracker.SetDrained(request.host(), request.drained(),
                             std::move(reply));
        }));
    LogInfo(request.host(), request.drained() ? " is drained" : " is resumed");
    return response;
  }

  absl::StatusOr<v1::ReloadConfigResponse> Reload(TrackerLoop& loop) const {
    LiveConfig& config = backend_.config;
    if (config.path().empty()) {
      return absl::FailedPreconditionError(
          "the tracker has no configuration file; start it with --config FILE");
    }
    RETURN_IF_ERROR(config.Load());
    LogInfo("reloaded ", config.path());
    return loop.Ask<v1::ReloadConfigResponse>([&config](Tracker& tracker) {
      tracker.Reconfigure(config.Get()->scheduler);
      v1::ReloadConfigResponse response;
      response.set_config_file(config.path());
      return response;
    });
  }

  absl::StatusOr<v1::Credential> Revoke(TrackerLoop& loop, const Caller& caller,
                                        const std::string& name) const {
    ASSIGN_OR_RETURN(v1::Credential revoked,
                     backend_.credentials.Revoke(loop.store(), name));
    LogInfo(caller.name(), " revokes the credentials of ", name);
    RETURN_IF_ERROR(loop.Ask<Done>([&name](Tracker& tracker) {
                          tracker.RemoveWorkersOf(name);
                          return Done();
                        })
                        .status());
    RETURN_IF_ERROR(backend_.access_file.Update());
    return revoked;
  }

  const Backend backend_;
  const Time start_time_ = Now();
};

}  // namespace

std::unique_ptr<grpc::Service> MakeAdminService(const Backend& backend) {
  return std::make_unique<AdminService>(backend);
}

}  // namespace jobtracker
