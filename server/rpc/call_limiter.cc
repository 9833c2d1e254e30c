#include "server/rpc/call_limiter.h"

#include "absl/strings/str_cat.h"

namespace jobtracker {
namespace {

constexpr int kMaxCallsOfOneCaller = 500;

// Users are refused first, so that workers can still call. Workers are refused
// next, so that an admin can still revoke either.
int CallsAllowed(v1::Role role) {
  constexpr int kAll = CallLimiter::kMaxCalls;
  if (role == v1::ROLE_USER) return kAll - 500;
  return role == v1::ROLE_WORKER ? kAll - 100 : kAll;
}

}  // namespace

absl::StatusOr<CallLimiter::Permit> CallLimiter::Admit(const Caller& caller) {
  const MutexLock lock(mutex_);
  if (const int allowed = CallsAllowed(caller.role()); calls_ >= allowed) {
    return absl::UnavailableError(
        absl::StrCat("at the limit of ", allowed, " calls in flight"));
  }
  int& calls = calls_of_caller_[caller.name()];
  if (calls == kMaxCallsOfOneCaller) {
    return absl::UnavailableError(
        absl::StrCat(caller.name(), " is at the limit of ",
                     kMaxCallsOfOneCaller, " calls in flight"));
  }
  ++calls;
  ++calls_;
  return Permit(*this, caller.name());
}

void CallLimiter::Release(const std::string& caller) {
  const MutexLock lock(mutex_);
  --calls_;
  if (--calls_of_caller_[caller] == 0) calls_of_caller_.erase(caller);
}

}  // namespace jobtracker
