// The daemons' log, on standard error. Messages may hold users' text: control
// characters in them are escaped.

#ifndef BASE_LOG_H_
#define BASE_LOG_H_

#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace jobtracker {

enum class LogLevel : uint8_t { kInfo, kWarning, kError, kNone };

void SetLogLevel(LogLevel lowest_shown);
// From now on, each line is a JSON object. Call it before other threads log.
void LogAsJson();
void Log(LogLevel level, absl::string_view message);

template <typename... Pieces>
void LogInfo(const Pieces&... pieces) {
  Log(LogLevel::kInfo, absl::StrCat(pieces...));
}
template <typename... Pieces>
void LogWarning(const Pieces&... pieces) {
  Log(LogLevel::kWarning, absl::StrCat(pieces...));
}
template <typename... Pieces>
void LogError(const Pieces&... pieces) {
  Log(LogLevel::kError, absl::StrCat(pieces...));
}

}  // namespace jobtracker

#endif  // BASE_LOG_H_
