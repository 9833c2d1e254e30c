#ifndef WORKER_INPUT_LINE_READER_H_
#define WORKER_INPUT_LINE_READER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "storage/file_system.h"

namespace jobtracker {

// Reads the lines that belong to a range of a file, by Hadoop's rule: those
// that start after its first byte and no later than the byte after its last,
// and the file's first line if the range starts the file. LF, CR and CRLF each
// end a line, and all come out as LF. A byte order mark is dropped.
//
// It works on blocks, not lines, so no line is too long for it.
class LineReader {
 public:
  struct Range {
    int64_t start = 0;
    int64_t end = INT64_MAX;
    bool skip_first_line_of_file = false;
  };

  // `in` is positioned at `range.start`. `buffer` has at least 3 bytes.
  LineReader(std::unique_ptr<InputStream> in, Range range,
             std::span<char> buffer);

  // The next bytes, in the buffer; none at the end.
  absl::StatusOr<absl::string_view> Next();

  // How far into the file it has read.
  int64_t position() const { return position_; }

 private:
  absl::StatusOr<std::span<char>> ReadBlock();
  std::span<char> Normalize(std::span<char> block);

  const std::unique_ptr<InputStream> in_;
  const int64_t end_;
  const std::span<char> buffer_;
  int64_t position_;
  bool skipping_;
  bool after_cr_ = false;
  bool in_line_ = false;
  bool done_ = false;
};

}  // namespace jobtracker

#endif  // WORKER_INPUT_LINE_READER_H_
