// The primitive encodings of Hadoop's `Writable`: big-endian integers, its own
// variable-length integers, and length-prefixed text.

#ifndef SPLITMETA_WRITABLE_H_
#define SPLITMETA_WRITABLE_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace jobtracker {

// The first failure sticks, and reads after it give zero or nothing, so a
// caller may read a whole record and then check once. Running out of bytes is
// kOutOfRange; bytes that make no sense are kInvalidArgument.
class WritableReader {
 public:
  explicit WritableReader(absl::string_view bytes) : rest_(bytes) {}

  absl::string_view ReadBytes(size_t size);
  absl::string_view ReadText();
  uint16_t ReadShort() { return static_cast<uint16_t>(ReadBigEndian(2)); }
  int32_t ReadInt() { return static_cast<int32_t>(ReadBigEndian(4)); }
  int64_t ReadLong() { return static_cast<int64_t>(ReadBigEndian(8)); }
  int32_t ReadVInt();
  int64_t ReadVLong();

  // Returns `count` if that many `items`, of `item_size` bytes or more each,
  // can still follow. Call it before allocating for a count from the file.
  size_t CheckCount(int32_t count, size_t item_size, absl::string_view items);

  absl::string_view rest() const { return rest_; }
  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }

 private:
  uint64_t ReadBigEndian(size_t size);
  void Fail(const absl::Status& status);

  absl::string_view rest_;
  absl::Status status_;
};

void AppendText(absl::string_view text, std::string& out);
void AppendInt(int32_t value, std::string& out);
void AppendLong(int64_t value, std::string& out);
// A vint is written the same way.
void AppendVLong(int64_t value, std::string& out);

}  // namespace jobtracker

#endif  // SPLITMETA_WRITABLE_H_
