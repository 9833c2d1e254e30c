#ifndef SERVER_RPC_CALL_LIMITER_H_
#define SERVER_RPC_CALL_LIMITER_H_

#include <map>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "server/auth/credentials.h"

namespace jobtracker {

// Admission control: bounds the calls in flight, in all and for each caller, so
// that no one can take all of the server's threads. Workers' parked calls hold
// no thread, and are not counted. Thread-safe.
class CallLimiter {
 public:
  static constexpr int kMaxCalls = 2000;

  // A call counts as in flight for as long as its permit exists.
  class Permit {
   public:
    Permit(Permit&& other) noexcept
        : limiter_(std::exchange(other.limiter_, nullptr)),
          caller_(std::move(other.caller_)) {}
    ~Permit() {
      if (limiter_ != nullptr) limiter_->Release(caller_);
    }

   private:
    friend class CallLimiter;
    Permit(CallLimiter& limiter, std::string caller)
        : limiter_(&limiter), caller_(std::move(caller)) {}

    CallLimiter* limiter_;
    std::string caller_;
  };

  // kUnavailable at a limit.
  absl::StatusOr<Permit> Admit(const Caller& caller);

 private:
  void Release(const std::string& caller);

  Mutex mutex_;
  int calls_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<std::string, int> calls_of_caller_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // SERVER_RPC_CALL_LIMITER_H_
