// Printing. Text from users, workers and files is escaped here, so that it
// cannot send control sequences to the terminal.

#ifndef CLI_TERMINAL_OUTPUT_H_
#define CLI_TERMINAL_OUTPUT_H_

#include <google/protobuf/message.h>

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "proto/text/message_json.h"

namespace jobtracker::cli {

// To standard output: bytes as they are, and a line of text.
void PrintBytes(absl::string_view bytes);
void PrintLine(absl::string_view text);
// A line to standard error.
void PrintToStderr(absl::string_view text);
void PrintWarning(absl::string_view text);
// Fails if anything that was printed could not be written.
absl::Status FlushStdout();

void PrintJson(const google::protobuf::Message& message);

// Prints {"NAME": [...]} as its items come, so that it may be of any length.
class JsonListPrinter {
 public:
  explicit JsonListPrinter(absl::string_view name)
      : start_(absl::StrCat("{\"", name, "\":[")) {}

  void Add(absl::string_view json);
  void Finish();

 private:
  std::string start_;
};

// In this machine's time zone; "-" for none.
std::string FormatTime(int64_t millis);
std::string FormatPercent(double share);

// Columns that line up.
class Table {
 public:
  template <typename... Cells>
  void AddRow(const Cells&... cells) {
    Add({absl::StrCat(cells)...});
  }
  void Print();

 private:
  void Add(std::vector<std::string> cells);

  std::vector<std::vector<std::string>> rows_;
  std::vector<size_t> widths_;
};

}  // namespace jobtracker::cli

#endif  // CLI_TERMINAL_OUTPUT_H_
