#ifndef COLUMNAR_READ_FILE_BYTES_H_
#define COLUMNAR_READ_FILE_BYTES_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "arrow/buffer.h"
#include "arrow/io/interfaces.h"
#include "columnar/link.h"

namespace jobtracker::columnar {

using ByteRange = arrow::io::ReadRange;
using Bytes = arrow::Result<std::shared_ptr<arrow::Buffer>>;

// The bytes of the file that is being read. They are fetched over the link, and
// kept until Forget.
class FileBytes {
 public:
  FileBytes(Link& link, int64_t length) : link_(link), length_(length) {}

  int64_t length() const { return length_; }

  // Fails for a range that is not inside the file.
  Bytes Read(ByteRange range);
  // Reads them ahead, with one fetch for those that lie near each other.
  arrow::Status Prefetch(std::vector<ByteRange> ranges);
  void Forget() { kept_.clear(); }

 private:
  arrow::Status CheckIsInside(ByteRange range) const;

  Link& link_;
  const int64_t length_;
  // By offset.
  std::map<int64_t, std::shared_ptr<arrow::Buffer>> kept_;
};

// A file for Arrow's readers, which get its bytes from `read`.
std::shared_ptr<arrow::io::RandomAccessFile> MakeArrowFile(
    int64_t length, std::function<Bytes(ByteRange)> read);

}  // namespace jobtracker::columnar

#endif  // COLUMNAR_READ_FILE_BYTES_H_
