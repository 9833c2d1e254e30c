#include "server/auth/gate.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace jobtracker {
namespace {

// So that no one caller can take all of the threads.
constexpr int kMaxCallsOfOneCaller = 500;

// Users leave room for workers, and both for an admin to revoke them.
int CallsAllowed(v1::Role role) {
  if (role == v1::ROLE_USER) return Gate::kMaxCalls - 500;
  return role == v1::ROLE_WORKER ? Gate::kMaxCalls - 100 : Gate::kMaxCalls;
}

struct Permission {
  v1::Role role;
  absl::string_view methods;  // The start of their names.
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
    {v1::ROLE_WORKER, "/jobtracker.v1.LeaderService/"},
});

}  // namespace

absl::Status Gate::Authorize(absl::string_view method,
                             absl::string_view authorization) const {
  ASSIGN_OR_RETURN(const Caller caller, Identify(authorization));
  if (caller.role() == v1::ROLE_ADMIN ||
      std::ranges::any_of(kPermissions, [&](const Permission& permission) {
        return permission.role == caller.role() &&
               absl::StartsWith(method, permission.methods);
      })) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(
      absl::StrCat(caller.name(), " has the role ",
                   caller.role() == v1::ROLE_USER ? "user" : "worker",
                   ", which may not do this; an admin's access file may"));
}

absl::StatusOr<Caller> Gate::Identify(absl::string_view authorization) const {
  if (absl::ConsumePrefix(&authorization, kBearerPrefix)) {
    if (auto caller = credentials_.Identify(authorization))
      return *std::move(caller);
  }
  // A standby may not have heard of new credentials yet.
  RETURN_IF_ERROR(leadership_.Leader().status());
  return absl::UnauthenticatedError(
      "the tracker does not accept these credentials: they were revoked, or "
      "are "
      "another cluster's; ask its admin for an access file");
}

absl::StatusOr<Caller> Gate::Identify(
    const grpc::ServerContext& context) const {
  return Identify(
      FindMetadata(context.client_metadata(), kAuthorizationMetadata));
}

void Gate::TellOfTrackers(grpc::ServerContext& context) const {
  const MutexLock lock(mutex_);
  if (!trackers_.empty())
    context.AddTrailingMetadata(kTrackersMetadata, trackers_);
}

absl::StatusOr<Gate::Entry> Gate::Enter(grpc::ServerContext& context) const {
  Entry entry;
  ASSIGN_OR_RETURN(entry.caller, Identify(context));
  TellOfTrackers(context);
  ASSIGN_OR_RETURN(entry.loop, leadership_.Leader());
  return entry;
}

void Gate::SetTrackers(const std::vector<std::string>& addresses) {
  const MutexLock lock(mutex_);
  trackers_ = addresses.size() > 1 ? absl::StrJoin(addresses, ",") : "";
}

absl::Status Gate::CountIn(const Caller& caller) {
  const MutexLock lock(mutex_);
  if (const int allowed = CallsAllowed(caller.role()); calls_ >= allowed) {
    return absl::UnavailableError(
        absl::StrCat("at the limit of ", allowed, " calls in flight"));
  }
  int& calls = calls_by_name_[caller.name()];
  if (calls == kMaxCallsOfOneCaller) {
    return absl::UnavailableError(
        absl::StrCat(caller.name(), " is at the limit of ",
                     kMaxCallsOfOneCaller, " calls in flight"));
  }
  ++calls;
  ++calls_;
  return absl::OkStatus();
}

void Gate::CountOut(const Caller& caller) {
  const MutexLock lock(mutex_);
  --calls_;
  if (--calls_by_name_[caller.name()] == 0) calls_by_name_.erase(caller.name());
}

}  // namespace jobtracker
