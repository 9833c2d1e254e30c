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
#include "catalog/columnar/reader.h"
#include "jobtracker/v1/job.pb.h"
#include "splitmeta/input_split.h"
#include "storage/records/record_reader.h"
#include "worker/input/range_opener.h"
#include "worker/input/task_input.h"

namespace jobtracker {

// What a command reads for a split: the records of each of its ranges in turn.
//
// Of Parquet or ORC, a range has the row groups that start in it. Any other
// file that is not plain text cannot be read from the middle. The range at its
// offset 0 reads all of it, and any other range nothing.
class SplitInput final : public TaskInput {
 public:
  struct Options {
    v1::CommandJob::Header header = v1::CommandJob::HEADER_NONE;
    RecordFormat records;
    // As RecordRange::is_aligned.
    bool ranges_are_aligned = false;
    // Without this, Parquet and ORC are refused.
    ColumnarReader* rows = nullptr;
    columnar::Projection projection;
    // If set, each file is taken to be of this format, whatever its head says.
    std::optional<v1::TableFormat> table_format;
  };

  SplitInput(const RangeOpener& opener, std::vector<FileRange> ranges,
             Options options);

  absl::StatusOr<absl::string_view> Next() override;

  // By the bytes as they are stored.
  double progress() const override;
  int64_t lines() const override { return records_; }
  std::string warning() const override { return warning_; }

 private:
  using Buffer = std::array<char, 128 << 10>;
  // A range, or only its file's header.
  struct Part {
    size_t range;
    bool is_header;
    bool skips_header;
  };

  absl::StatusOr<absl::string_view> NextOfAnyPart();
  bool is_open() const { return reader_ || is_scanning_; }
  // Opens nothing if the part has nothing to read.
  absl::Status Open(const Part& part);
  // For a range at offset 0, returns the format of its text. Otherwise null.
  absl::StatusOr<const FileFormat*> OpenLines(const Part& part);
  absl::Status OpenRows(const FileRange& range, v1::TableFormat format);
  absl::StatusOr<const FileFormat*> ReadFormat(const FileRange& range) const;
  absl::Status Close(const Part& part);

  const RangeOpener& opener_;
  const std::vector<FileRange> ranges_;
  const Options options_;
  std::vector<Part> parts_;
  size_t next_part_ = 0;
  std::unique_ptr<Buffer> buffer_;
  std::optional<RecordReader> reader_;
  // Whether `options_.rows` has the open part instead.
  bool is_scanning_ = false;

  // What has to come before any more bytes.
  absl::StatusOr<absl::string_view> gap_ = "";
  // Small files are joined here, which saves most of the writes to the command.
  std::string joined_;
  // The start of the header that is being read, and of the one that the command
  // got, without line breaks.
  std::string header_;
  std::optional<std::string> given_header_;

  double total_bytes_ = 0;
  double finished_bytes_ = 0;
  // How far into its file the open part has read.
  int64_t position_ = 0;
  int64_t records_ = 0;
  std::string warning_;
};

}  // namespace jobtracker

#endif  // WORKER_INPUT_SPLIT_INPUT_H_
