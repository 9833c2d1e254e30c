#include "client/logs.h"

namespace jobtracker {

absl::StatusOr<LogText> ReadLog(Connection& tracker, const v1::Attempt& attempt,
                                v1::LogStream stream, int64_t offset) {
  v1::ReadLogRequest request;
  request.set_offset(offset);
  request.set_attempt_id(attempt.attempt_id());
  request.set_stream(stream);
  LogText log;
  while (true) {
    ASSIGN_OR_RETURN(const v1::ReadLogResponse response,
                     tracker.Call<v1::ReadLogResponse>(request));
    const v1::LogChunk& chunk = response.chunk();
    log.missing_bytes += chunk.offset() - request.offset();
    log.text += chunk.data();
    log.problem = response.problem();
    log.end = chunk.offset() + std::ssize(chunk.data());
    // A task that keeps logging never gives an empty chunk, so stop at a short
    // one.
    const size_t least = attempt.finish_time_ms() > 0 ? 1 : 64 << 10;
    if (response.complete() || chunk.data().size() < least) return log;
    request.set_offset(log.end);
  }
}

}  // namespace jobtracker
