#ifndef CLIENT_PLANNING_FORMAT_CHECK_H_
#define CLIENT_PLANNING_FORMAT_CHECK_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "client/planning/file_tally.h"
#include "client/planning/input_request.h"
#include "jobtracker/v1/table.pb.h"
#include "splitmeta/input_split.h"
#include "storage/file_systems.h"

namespace jobtracker {

// Refuses, before any task runs, input that cannot be read as records. What
// cannot be seen from here is left for the task, which looks at every file.
class FormatCheck {
 public:
  FormatCheck(FileSystems& file_systems, bool nul_ends_records)
      : file_systems_(file_systems), nul_ends_records_(nul_ends_records) {}

  absl::Status Add(const FileRange& range);
  absl::Status Finish(const WarningSink& warn) const;

  // Whether every file is known to be plain text.
  bool are_all_plain() const { return are_all_plain_; }
  // Whether one of those could still be an ORC file, which only its end tells.
  bool may_have_orc() const { return may_have_orc_; }
  // Whether a worker of release 0.1, which goes by names, would misread a file.
  bool needs_new_worker() const { return needs_new_worker_; }
  // The first range of a Parquet or an ORC file, with its format.
  using ColumnarRange = std::pair<FileRange, v1::TableFormat>;
  const std::optional<ColumnarRange>& first_columnar() const {
    return first_columnar_;
  }
  // The path of the first file that is known to have lines, or empty.
  const std::string& first_with_lines() const { return first_with_lines_; }

 private:
  // Null if it is not known.
  const FileFormat* FormatOf(const FileRange& range);
  absl::Status LookInside(const FileRange& range);

  FileSystems& file_systems_;
  const bool nul_ends_records_;
  bool are_all_plain_ = true;
  bool may_have_orc_ = false;
  bool needs_new_worker_ = false;
  std::optional<ColumnarRange> first_columnar_;
  std::string first_with_lines_;
  FileTally doubtful_;
  FileTally empty_;
  // The last file of a staging directory that was looked at, and its format.
  std::pair<std::string, const FileFormat*> last_staged_;
  // The endings of the names of the files that were looked inside.
  std::set<std::string> opened_kinds_;
  // For each encoded file: whether a split starts at its offset 0.
  std::map<std::string, bool> is_start_read_;
};

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_FORMAT_CHECK_H_
