// Helpers for passing an absl::Status up the stack.

#ifndef BASE_STATUS_H_
#define BASE_STATUS_H_

#include <cerrno>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

#define RETURN_IF_ERROR(expression)                                     \
  do {                                                                  \
    if (absl::Status macro_status = (expression); !macro_status.ok()) { \
      return macro_status;                                              \
    }                                                                   \
  } while (false)

#define ASSIGN_OR_RETURN(target, expression) \
  ASSIGN_OR_RETURN_VIA(STATUS_CONCAT(result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSIGN_OR_RETURN_VIA(result, target, expression) \
  auto result = (expression);                            \
  if (!result.ok()) return result.status();              \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define STATUS_CONCAT(a, b) STATUS_CONCAT_EXPANDED(a, b)
#define STATUS_CONCAT_EXPANDED(a, b) a##b

namespace jobtracker {

// An error with another message, and its code and payloads.
inline absl::Status WithMessage(const absl::Status& status,
                                absl::string_view message) {
  absl::Status changed(status.code(), message);
  status.ForEachPayload(
      [&changed](absl::string_view type, const absl::Cord& payload) {
        changed.SetPayload(type, payload);
      });
  return changed;
}

// Puts "context: " before an error's message.
inline absl::Status Annotate(absl::string_view context,
                             const absl::Status& status) {
  if (status.ok()) return status;
  return WithMessage(status, absl::StrCat(context, ": ", status.message()));
}

template <typename T>
absl::StatusOr<T> Annotate(absl::string_view context,
                           absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return Annotate(context, result.status());
}

template <typename... Pieces>
absl::Status Invalid(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

// The failure of the system call just made: "context: No such file...".
inline absl::Status ErrnoError(absl::string_view context) {
  return absl::ErrnoToStatus(errno, context);
}

inline absl::Status OkIfMissing(const absl::Status& status) {
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

}  // namespace jobtracker

#endif  // BASE_STATUS_H_
