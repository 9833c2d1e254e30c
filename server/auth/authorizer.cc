#include "server/auth/authorizer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "proto/transport/rpc.h"

namespace jobtracker {
namespace {

struct Permission {
  v1::Role role;
  absl::string_view method_prefix;
};

// Whatever is not here is for admins alone.
constexpr auto kPermissions = std::to_array<Permission>({
    {v1::ROLE_USER, "/jobtracker.v1.JobService/"},
    {v1::ROLE_USER, "/jobtracker.v1.AdminService/GetCluster"},
    {v1::ROLE_USER, "/jobtracker.v1.AdminService/ListWorkers"},
    {v1::ROLE_USER, "/jobtracker.v1.AdminService/ListQueues"},
    {v1::ROLE_USER, "/jobtracker.v1.AdminService/SignIn"},
    {v1::ROLE_USER, "/jobtracker.v1.LeaderService/"},
    {v1::ROLE_USER, "/grpc.health.v1.Health/Check"},
    {v1::ROLE_WORKER, "/grpc.health.v1.Health/Check"},
    {v1::ROLE_WORKER, "/jobtracker.v1.WorkerService/"},
    {v1::ROLE_WORKER, "/jobtracker.v1.PlanService/"},
    {v1::ROLE_WORKER, "/jobtracker.v1.LeaderService/"},
});

}  // namespace

absl::Status Authorizer::Authorize(absl::string_view method,
                                   absl::string_view authorization) const {
  ASSIGN_OR_RETURN(const Caller caller, Identify(authorization));
  if (caller.role() == v1::ROLE_ADMIN ||
      std::ranges::any_of(kPermissions, [&](const Permission& permission) {
        return permission.role == caller.role() &&
               absl::StartsWith(method, permission.method_prefix);
      })) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(
      absl::StrCat(caller.name(), " has the role ",
                   caller.role() == v1::ROLE_USER ? "user" : "worker",
                   ", which may not do this; an admin's access file may"));
}

absl::StatusOr<Caller> Authorizer::Identify(
    absl::string_view authorization) const {
  if (absl::ConsumePrefix(&authorization, kBearerPrefix)) {
    if (auto caller = credentials_.Identify(authorization)) {
      return *std::move(caller);
    }
  }
  // A standby may not have loaded new credentials yet, so only the leader
  // refuses them for good.
  RETURN_IF_ERROR(leadership_.Leader().status());
  return absl::UnauthenticatedError(
      "the tracker does not accept these credentials: they were revoked, or "
      "are another cluster's; ask its admin for an access file");
}

absl::StatusOr<Caller> Authorizer::Identify(
    const grpc::ServerContext& context) const {
  return Identify(
      FindMetadata(context.client_metadata(), kAuthorizationMetadata));
}

}  // namespace jobtracker
