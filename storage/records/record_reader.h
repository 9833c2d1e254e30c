#ifndef STORAGE_RECORDS_RECORD_READER_H_
#define STORAGE_RECORDS_RECORD_READER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "storage/file_system.h"
#include "storage/records/record_range.h"
#include "storage/records/record_scanner.h"

namespace jobtracker {

// Reads a range's records as a command gets them. Each line, and each record
// that has a delimiter of the job's own, is ended by LF. CSV and records that
// end in NUL pass unchanged.
class RecordReader {
 public:
  // `name` is for errors. The other arguments are as for RangeCutter.
  RecordReader(std::unique_ptr<InputStream> in, std::string name,
               RecordFormat format, RecordRange range, std::span<char> buffer);
  RecordReader(const RecordReader&) = delete;

  // The next bytes, valid until the next call; none at the end.
  absl::StatusOr<absl::string_view> Next();

  // These two are for after the end.
  int64_t records() const;
  // What must come before another file's records, so that they stay apart from
  // this one's last. It fails if that record lacks some of its lines.
  absl::StatusOr<absl::string_view> Gap() const;

 private:
  absl::string_view NormalizeLines(std::span<char> block);
  absl::string_view CountRecords(absl::string_view block);
  absl::string_view ReplaceDelimiters(absl::string_view block);
  // What is still to come once the range has no more bytes.
  absl::StatusOr<absl::string_view> Finish();

  const std::string name_;
  const RecordFormat format_;
  RangeCutter cutter_;
  RecordScanner scanner_{format_};
  // How many have ended: lines for kLines, and otherwise records.
  int64_t ended_ = 0;
  // Whether another has begun.
  bool is_open_ = false;
  bool after_cr_ = false;
  bool done_ = false;
  // For kDelimited: the text to return, and after it `held_` bytes that may be
  // the start of a delimiter.
  std::string text_;
  size_t held_ = 0;
};

}  // namespace jobtracker

#endif  // STORAGE_RECORDS_RECORD_READER_H_
