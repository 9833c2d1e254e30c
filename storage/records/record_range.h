#ifndef STORAGE_RECORDS_RECORD_RANGE_H_
#define STORAGE_RECORDS_RECORD_RANGE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/file_system.h"
#include "storage/records/record_scanner.h"

namespace jobtracker {

// The records that belong to a part of a file. By Hadoop's rule, those are the
// ones that start after its first byte and no later than the byte after its
// last, and the file's first record if the part starts the file.
struct RecordRange {
  // Where in the file a reader has to start.
  int64_t FirstByteNeeded(const RecordFormat& format) const {
    return format.needs_scan() && !is_aligned ? 0 : start;
  }

  int64_t start = 0;
  int64_t end = INT64_MAX;
  bool skips_first_record_of_file = false;
  // Records are known to start at `start` and `end`. Then the range has exactly
  // those bytes, and Hadoop's rule does not apply.
  bool is_aligned = false;
};

// Reads the bytes of a range's records, unchanged but for a byte order mark,
// which is dropped. It works on blocks, so no record is too long for it.
class RangeCutter {
 public:
  // `in` is at `range.FirstByteNeeded`. `buffer` has at least 3 bytes. `format`
  // must outlive this.
  RangeCutter(std::unique_ptr<InputStream> in, const RecordFormat& format,
              RecordRange range, std::span<char> buffer);

  // The next bytes, in the buffer; none at the end.
  absl::StatusOr<std::span<char>> Next();

  // Whether it had to find a record's end after a stray quote.
  bool has_guessed() const { return has_guessed_; }

 private:
  // Looks for the first end of a record that is past an offset.
  class Boundary {
   public:
    Boundary(const RecordFormat& format, int64_t after)
        : scanner_(format), needs_scan_(format.needs_scan()), after_(after) {}

    // Is given each block in turn, and returns the place in it, or kNoEnd.
    size_t FindIn(absl::string_view block, int64_t offset);
    const RecordScanner& scanner() const { return scanner_; }

   private:
    RecordScanner scanner_;
    const bool needs_scan_;
    const int64_t after_;
  };

  absl::StatusOr<std::span<char>> ReadBlock();

  const std::unique_ptr<InputStream> in_;
  const RecordRange range_;
  const std::span<char> buffer_;
  int64_t position_;
  // Each is empty once it has been found, or if none is needed.
  std::optional<Boundary> begin_;
  std::optional<Boundary> end_;
  bool has_guessed_ = false;
  bool done_ = false;
};

// For each of `offsets`, which ascend, the start of the first record from there
// on; or the file's length. Nothing if the file is not valid CSV, so that its
// records cannot be known. `in` is at the file's start.
absl::StatusOr<std::optional<std::vector<int64_t>>> FindRecordStarts(
    std::unique_ptr<InputStream> in, const RecordFormat& format,
    std::span<const int64_t> offsets);

}  // namespace jobtracker

#endif  // STORAGE_RECORDS_RECORD_RANGE_H_
