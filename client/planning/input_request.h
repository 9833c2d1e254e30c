#ifndef CLIENT_PLANNING_INPUT_REQUEST_H_
#define CLIENT_PLANNING_INPUT_REQUEST_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "splitmeta/split_combiner.h"
#include "storage/records/record_scanner.h"

namespace jobtracker {

// Is told of input that is left out, or will probably not be read as meant.
using WarningSink = std::function<void(std::string)>;

// Which files a job reads, and how they become splits.
struct InputRequest {
  // Either of these two, or neither for a table.
  std::vector<std::string> paths;
  std::string manifest;
  // The content of the manifest, or of --each, if it was read ahead from a
  // pipe.
  std::optional<std::string> piped_text;

  bool recursive = false;
  // Whether to go on without the node:// hosts that do not answer.
  bool skip_missing_hosts = false;
  int64_t split_size = 0;  // If zero, Hadoop's keys and the block size decide.
  bool whole_files = false;
  CombineOptions combine;  // Its size is zero if nothing is to be combined.
  bool largest_first = false;

  RecordFormat records;
  // False if tasks do not get the input on standard input, as with --stdin none
  // or a Java job. The files then need not be readable from here.
  bool will_be_read = true;
  WarningSink warn = [](const std::string&) {};
};

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_INPUT_REQUEST_H_
