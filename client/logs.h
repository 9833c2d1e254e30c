#ifndef CLIENT_LOGS_H_
#define CLIENT_LOGS_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "client/connection/connection.h"

namespace jobtracker {

struct LogText {
  std::string text;
  int64_t missing_bytes = 0;  // Skipped, because they are no longer available.
  int64_t end = 0;            // The offset after the text.
  std::string problem;        // As in ReadLogResponse.
};

// One of an attempt's logs, from `offset` to its end so far.
absl::StatusOr<LogText> ReadLog(Connection& tracker, const v1::Attempt& attempt,
                                v1::LogStream stream, int64_t offset);

}  // namespace jobtracker

#endif  // CLIENT_LOGS_H_
