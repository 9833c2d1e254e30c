#ifndef WORKER_COMMAND_STDERR_PARSER_H_
#define WORKER_COMMAND_STDERR_PARSER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"

namespace jobtracker {

// Picks Streaming's reports out of a command's standard error:
//
//   reporter:counter:GROUP,NAME,AMOUNT
//   reporter:status:TEXT
class StderrParser {
 public:
  using Counters = std::map<std::pair<std::string, std::string>, int64_t>;

  // Takes the next bytes of the stream, cut anywhere. Returns those that belong
  // in the log: all but well-formed reports.
  std::string Consume(absl::string_view bytes);
  // The same for a last line that has no newline.
  std::string Finish();

  // The status, if it has changed since the last call.
  std::optional<std::string> TakeStatus() {
    return std::exchange(status_, std::nullopt);
  }
  // At most one more than a job may have, which shows that the limit was
  // exceeded.
  const Counters& counters() const { return counters_; }

 private:
  bool TakeReport(absl::string_view line);

  // The current line, held back while it could still be a report.
  std::string line_;
  bool in_plain_line_ = false;
  std::optional<std::string> status_;
  Counters counters_;
};

}  // namespace jobtracker

#endif  // WORKER_COMMAND_STDERR_PARSER_H_
