#include "worker/input/split_input.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "base/status.h"
#include "splitmeta/file_format.h"
#include "storage/codecs/decoder.h"

namespace jobtracker {
namespace {

constexpr size_t kJoinedBytes = 60 << 10;
constexpr size_t kComparedHeaderBytes = 1 << 20;

class PositionKeeper final : public InputStream {
 public:
  PositionKeeper(std::unique_ptr<InputStream> in, int64_t& position)
      : in_(std::move(in)), position_(position) {}

  absl::StatusOr<size_t> Read(char* buffer, size_t size) override {
    ASSIGN_OR_RETURN(const size_t count, in_->Read(buffer, size));
    position_ += static_cast<int64_t>(count);
    return count;
  }

 private:
  const std::unique_ptr<InputStream> in_;
  int64_t& position_;
};

}  // namespace

SplitInput::SplitInput(const RangeOpener& opener, std::vector<FileRange> ranges,
                       Options options)
    : opener_(opener),
      ranges_(std::move(ranges)),
      options_(std::move(options)) {
  for (size_t i = 0; i < ranges_.size(); ++i) {
    const bool reads_header_apart =
        options_.header == v1::CommandJob::HEADER_REPEAT &&
        (ranges_[i].start > 0 || ranges_.size() > 1);
    if (reads_header_apart) parts_.push_back({i, true, false});
    parts_.push_back(
        {i, false,
         reads_header_apart || options_.header == v1::CommandJob::HEADER_SKIP});
    total_bytes_ += static_cast<double>(ranges_[i].length);
  }
}

absl::StatusOr<absl::string_view> SplitInput::Next() {
  joined_.clear();
  while (joined_.size() < kJoinedBytes) {
    ASSIGN_OR_RETURN(const absl::string_view bytes, NextOfAnyPart());
    if (bytes.empty()) break;
    ASSIGN_OR_RETURN(const absl::string_view gap, std::exchange(gap_, ""));
    if (joined_.empty() && gap.empty() &&
        (ranges_.size() == 1 || bytes.size() >= kJoinedBytes)) {
      return bytes;
    }
    absl::StrAppend(&joined_, gap, bytes);
  }
  return joined_;
}

double SplitInput::progress() const {
  double done = finished_bytes_;
  if (reader_ && !parts_[next_part_ - 1].is_header) {
    const FileRange& range = ranges_[parts_[next_part_ - 1].range];
    done += static_cast<double>(
        std::clamp<int64_t>(position_ - range.start, 0, range.length));
  } else if (is_scanning_) {
    const FileRange& range = ranges_[parts_[next_part_ - 1].range];
    done += options_.rows->progress() * static_cast<double>(range.length);
  }
  return total_bytes_ > 0 ? std::min(1.0, done / total_bytes_) : 0;
}

absl::StatusOr<absl::string_view> SplitInput::NextOfAnyPart() {
  while (is_open() || next_part_ < parts_.size()) {
    if (!is_open()) {
      RETURN_IF_ERROR(Open(parts_[next_part_++]));
      continue;
    }
    const Part& part = parts_[next_part_ - 1];
    ASSIGN_OR_RETURN(const absl::string_view bytes,
                     is_scanning_ ? options_.rows->Next() : reader_->Next());
    if (is_scanning_ && warning_.empty()) warning_ = options_.rows->warning();
    if (bytes.empty()) {
      RETURN_IF_ERROR(Close(part));
      continue;
    }
    if (!part.is_header) return bytes;
    std::ranges::copy_if(bytes.substr(0, kComparedHeaderBytes - header_.size()),
                         std::back_inserter(header_),
                         [](char c) { return c != '\r' && c != '\n'; });
    if (!given_header_) return bytes;
  }
  return "";
}

absl::Status SplitInput::Open(const Part& part) {
  const FileRange& range = ranges_[part.range];
  if (range.start < 0 || range.length < 0) {
    return Invalid("the split has a negative start or length");
  }
  if (options_.table_format) return OpenRows(range, *options_.table_format);
  const bool needs_columns = options_.projection.members_size() > 0;
  // Most files are text, so a range at the start tries that first, and then
  // reads the head just once.
  if (range.start == 0 && !needs_columns) {
    const absl::StatusOr<const FileFormat*> text = OpenLines(part);
    const bool may_have_rows =
        text.ok() ? (*text)->may_be_orc : IsNotLines(text.status());
    if (!may_have_rows || options_.rows == nullptr) return text.status();
    reader_.reset();
  }
  // Another program may have planned the split, so the file's head has to tell.
  ASSIGN_OR_RETURN(const FileFormat* format, ReadFormat(range));
  if (const auto columnar = ColumnarFormatOf(*format);
      columnar && options_.rows != nullptr) {
    return OpenRows(range, *columnar);
  }
  if (needs_columns && range.length > 0) return HasNoColumnsError(range.path);
  if (range.start == 0 || format->is_plain()) return OpenLines(part).status();
  return format->kind == FileFormat::Kind::kNotLines
             ? NotLinesError(range.path, *format)
             : absl::OkStatus();
}

absl::Status SplitInput::OpenRows(const FileRange& range,
                                  v1::TableFormat format) {
  if (options_.header != v1::CommandJob::HEADER_NONE ||
      options_.records != RecordFormat()) {
    return HasNoLinesError(range.path);
  }
  ASSIGN_OR_RETURN(RandomAccessFile file, opener_.OpenForRandomAccess(range));
  // Hive leaves such files for buckets that have no rows.
  if (file.length() == 0) return absl::OkStatus();
  is_scanning_ = true;
  return options_.rows->Scan(std::move(file), format, range.start, range.length,
                             options_.projection);
}

absl::StatusOr<const FileFormat*> SplitInput::OpenLines(const Part& part) {
  const FileFormat* format = nullptr;
  const FileRange& range = ranges_[part.range];
  // An empty range at the start of a file owns exactly its first record.
  RecordRange records = {.end = 0};
  if (!part.is_header) {
    records = {range.start, SaturatingAdd(range.start, range.length),
               part.skips_header, options_.ranges_are_aligned};
  }
  position_ = records.FirstByteNeeded(options_.records);
  ASSIGN_OR_RETURN(std::unique_ptr<InputStream> in,
                   opener_.Open({range.path, position_, records.end - position_,
                                 range.copies}));
  in = std::make_unique<PositionKeeper>(std::move(in), position_);
  if (range.start == 0) {
    ASSIGN_OR_RETURN(DecodedFile file, Decode(std::move(in), range.path,
                                              options_.records.ends_in_nul()));
    in = std::move(file.text);
    format = file.format;
    if (file.layers > 0 &&
        file.format->kind == FileFormat::Kind::kDoubtfulText) {
      warning_ = absl::StrCat(range.path, " ", DescribeDoubt(*file.format));
    }
    if (file.layers > 0 && !part.is_header) records.end = INT64_MAX;
  }
  if (buffer_ == nullptr) buffer_ = std::make_unique_for_overwrite<Buffer>();
  reader_.emplace(std::move(in), range.path, options_.records, records,
                  *buffer_);
  return format;
}

absl::StatusOr<const FileFormat*> SplitInput::ReadFormat(
    const FileRange& range) const {
  ASSIGN_OR_RETURN(const auto in,
                   opener_.Open({range.path, 0, 0, range.copies}));
  ASSIGN_OR_RETURN(const std::string head, in->ReadUpTo(kHeadBytes));
  const FileFormat& format = FormatForJob(DetectFormat(head, range.path),
                                          options_.records.ends_in_nul());
  if (!format.may_be_orc) return &format;
  ASSIGN_OR_RETURN(RandomAccessFile file, opener_.OpenForRandomAccess(range));
  return SettleFormat(format, std::move(file));
}

absl::Status SplitInput::Close(const Part& part) {
  const FileRange& range = ranges_[part.range];
  if (!part.is_header) finished_bytes_ += static_cast<double>(range.length);
  if (std::exchange(is_scanning_, false)) {
    records_ += options_.rows->rows();
    return absl::OkStatus();
  }
  const int64_t records = reader_->records();
  const absl::StatusOr<absl::string_view> gap = reader_->Gap();
  reader_.reset();
  if (records == 0) return absl::OkStatus();

  if (part.is_header) {
    const std::string header = std::exchange(header_, "");
    if (given_header_ == header) return absl::OkStatus();
    if (given_header_) {
      return Invalid(range.path,
                     " has another header than the files before it in its "
                     "split; combine only files that have the same columns");
    }
    given_header_ = header;
  }
  records_ += records;
  gap_ = gap;
  // It is an error only if it would put the next file's records out of step.
  if (!gap.ok()) warning_ = std::string(gap.status().message());
  return absl::OkStatus();
}

}  // namespace jobtracker
