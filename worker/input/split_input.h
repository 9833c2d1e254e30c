#ifndef WORKER_INPUT_SPLIT_INPUT_H_
#define WORKER_INPUT_SPLIT_INPUT_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "jobtracker/v1/job.pb.h"
#include "splitmeta/input_split.h"
#include "worker/input/line_reader.h"
#include "worker/input/range_opener.h"
#include "worker/input/task_input.h"

namespace jobtracker {

// What a command reads for a split: the lines of each of its ranges in turn.
//
// A compressed file cannot be read from the middle. The range at its offset 0
// reads all of it, and any other range nothing.
class SplitInput final : public TaskInput {
 public:
  SplitInput(const RangeOpener& opener, const std::vector<FileRange>& ranges,
             v1::CommandJob::Header header);

  absl::StatusOr<absl::string_view> Next() override;

  // A compressed file counts only once all of it has been read.
  double progress() const override;
  int64_t lines() const override { return lines_; }

 private:
  using Buffer = std::array<char, 128 << 10>;
  struct Part {
    FileRange range;
    bool skip_first_line;
  };

  absl::Status Open(const Part& part);

  const RangeOpener& opener_;
  std::vector<Part> parts_;
  size_t next_part_ = 0;
  std::unique_ptr<Buffer> buffer_;
  std::optional<LineReader> reader_;
  double total_bytes_ = 0;
  double finished_bytes_ = 0;
  int64_t lines_ = 0;
};

}  // namespace jobtracker

#endif  // WORKER_INPUT_SPLIT_INPUT_H_
