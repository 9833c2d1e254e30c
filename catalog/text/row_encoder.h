#ifndef CATALOG_TEXT_ROW_ENCODER_H_
#define CATALOG_TEXT_ROW_ENCODER_H_

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/json.h"
#include "catalog/file_encoder.h"
#include "catalog/text/row_decoder.h"

namespace jobtracker {

// Writes the lines of a text table as LazySimpleSerDe does.
//
// The format can hold less than JSON can, in more ways than are worth listing:
// a delimiter in a string, a string that spells null, a list of one empty
// string. So each line is read back, and refused unless it gives the same
// record.
class RowEncoder {
 public:
  // `format` must outlive this.
  explicit RowEncoder(const TextFormat& format);

  // `values` has a pointer for each column, which is null if the record lacks
  // it. The result has no line ending. An error names the column.
  absl::StatusOr<std::string> Encode(std::span<const Json* const> values);

 private:
  // Adds to `line_`, and to `expected_` what reading it should give.
  absl::Status Append(const HiveType& type, const Json* value, size_t level);
  absl::Status AppendStruct(const HiveType& type, const Json& value,
                            size_t level);
  absl::Status AppendMap(const HiveType& type, const Json& value, size_t level);
  void AppendEscaped(absl::string_view text);
  // Call before each value: appends the level's delimiter, except before the
  // first.
  void Separate(size_t index, size_t level);

  const TextFormat& format_;
  RowDecoder decoder_;
  std::optional<Transcoder> from_utf8_;
  std::string line_;
  std::string expected_;
};

// Writes files of such lines.
std::unique_ptr<FileEncoder> MakeTextEncoder(TextFormat format);

}  // namespace jobtracker

#endif  // CATALOG_TEXT_ROW_ENCODER_H_
