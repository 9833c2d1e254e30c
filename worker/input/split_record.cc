#include "worker/input/split_record.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/files.h"
#include "base/status.h"

namespace jobtracker {
namespace {

// The most that the tracker is sure to send in one answer.
constexpr int64_t kLongestRecordRead = 1 << 20;
// Enough for nearly any record whose size the launch does not pin down.
constexpr int64_t kFirstRecordRead = 64 << 10;
constexpr size_t kMaxDecodedRecordBytes = 64 << 20;

// Reads job.split from the start of a map's record, up to the bound that the
// launch gives.
class SplitRecordReader {
 public:
  SplitRecordReader(const v1::Launch& launch, JobFileSource& source)
      : launch_(launch), source_(source) {}

  bool at_end() const { return at_end_; }

  absl::StatusOr<std::string> Next() {
    const v1::TaskSplitIndex& index = launch_.split_index();
    if (index.start_offset() < 0) {
      return Invalid("the split's offset is negative");
    }
    if (!launch_.split_record().empty()) {
      at_end_ = true;
      return launch_.split_record();
    }
    const int64_t left =
        launch_.split_size() > 0 ? launch_.split_size() - read_ : INT64_MAX;
    const int64_t wanted = read_ == 0 && left > kLongestRecordRead
                               ? kFirstRecordRead
                               : std::min(left, kLongestRecordRead);
    ASSIGN_OR_RETURN(v1::ReadJobFileResponse piece,
                     source_.Read(index.split_location(),
                                  index.start_offset() + read_, wanted));
    std::string& bytes = *piece.mutable_data();
    at_end_ = piece.end_of_file() || std::ssize(bytes) >= left;
    if (std::ssize(bytes) > left) bytes.resize(left);
    read_ += std::ssize(bytes);
    return std::move(bytes);
  }

 private:
  const v1::Launch& launch_;
  JobFileSource& source_;
  int64_t read_ = 0;
  bool at_end_ = false;
};

struct DecodedRecord {
  std::string bytes;
  absl::StatusOr<InputSplit> split;
};

// The bound may lie far past the record's end, which only decoding finds. So
// this reads no further once the bytes decode, or never will.
absl::StatusOr<DecodedRecord> ReadUntilDecoded(SplitRecordReader& reader) {
  DecodedRecord record;
  bool was_decoded = false;
  bool goes_on = false;
  do {
    ASSIGN_OR_RETURN(const std::string piece, reader.Next());
    record.bytes += piece;
    record.split = DecodeInputSplit(record.bytes);
    // A record of many files is long, so a piece may end just before their
    // copies. The next piece shows whether it has any.
    const bool may_lack_copies = record.split.ok() && !was_decoded &&
                                 record.split->ranges.size() > 1 &&
                                 !HasCopies(record.split->ranges);
    was_decoded = record.split.ok();
    goes_on = may_lack_copies || absl::IsOutOfRange(record.split.status());
  } while (goes_on && !reader.at_end() &&
           record.bytes.size() <= kMaxDecodedRecordBytes);
  return record;
}

}  // namespace

absl::StatusOr<InputSplit> FetchSplit(const v1::Launch& launch,
                                      JobFileSource& source) {
  SplitRecordReader reader(launch, source);
  ASSIGN_OR_RETURN(DecodedRecord record, ReadUntilDecoded(reader));
  return Annotate(kSplitFileName, std::move(record.split));
}

absl::Status NameInput(const absl::Status& failure, const InputSplit& split) {
  return WithMessage(
      failure, absl::StrCat(failure.message(), "\ninput: ", Describe(split)));
}

absl::Status SaveSplitRecord(const v1::Launch& launch, JobFileSource& source,
                             const std::string& path) {
  SplitRecordReader reader(launch, source);
  ASSIGN_OR_RETURN(const DecodedRecord record, ReadUntilDecoded(reader));
  ASSIGN_OR_RETURN(const UniqueFd file,
                   OpenFile(path, O_WRONLY | O_CREAT | O_EXCL, 0600));
  RETURN_IF_ERROR(Annotate(path, WriteAll(file.get(), record.bytes)));
  if (record.split.ok() && record.split->kind() != SplitKind::kOpaque) {
    return absl::OkStatus();
  }
  // Only the split's Java class knows where it ends.
  while (!reader.at_end()) {
    ASSIGN_OR_RETURN(const std::string piece, reader.Next());
    RETURN_IF_ERROR(Annotate(path, WriteAll(file.get(), piece)));
  }
  return absl::OkStatus();
}

}  // namespace jobtracker
