#ifndef SERVER_CORE_REPLY_H_
#define SERVER_CORE_REPLY_H_

#include <utility>
#include <variant>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"

namespace jobtracker {

// For a reply that says no more than its status.
using Done = std::monostate;

// Answers one call, exactly once. A reply that is destroyed unsent, as when the
// tracker stops, tells the caller to try again.
template <typename T>
class Reply {
 public:
  using Callback = absl::AnyInvocable<void(absl::StatusOr<T>)>;

  explicit Reply(Callback callback) : callback_(std::move(callback)) {}
  Reply(Reply&& other) noexcept
      : callback_(std::exchange(other.callback_, nullptr)) {}
  Reply& operator=(Reply&& other) noexcept {
    std::swap(callback_, other.callback_);
    return *this;
  }
  ~Reply() {
    if (callback_)
      callback_(absl::UnavailableError(
          "the tracker is stopping, or no longer leads"));
  }

  void Send(absl::StatusOr<T> result) {
    std::exchange(callback_, nullptr)(std::move(result));
  }

 private:
  Callback callback_;
};

// Returns a reply that passes an error on to `next`, and otherwise sends it
// `value`.
template <typename T>
Reply<Done> SendWhenDone(Reply<T> next, T value) {
  return Reply<Done>([next = std::move(next), value = std::move(value)](
                         const absl::StatusOr<Done>& done) mutable {
    done.ok() ? next.Send(std::move(value)) : next.Send(done.status());
  });
}

}  // namespace jobtracker

#endif  // SERVER_CORE_REPLY_H_
