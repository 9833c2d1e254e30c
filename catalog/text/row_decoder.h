#ifndef CATALOG_TEXT_ROW_DECODER_H_
#define CATALOG_TEXT_ROW_DECODER_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/line_joiner.h"
#include "catalog/record_members.h"
#include "catalog/text/charset.h"
#include "catalog/text/text_format.h"

namespace jobtracker {

// Reads the lines of a text table by LazySimpleSerDe's rules. No line is an
// error: what cannot be parsed is null.
class RowDecoder {
 public:
  // `format` must outlive this.
  explicit RowDecoder(const TextFormat& format);

  // `line` has no line ending, and must stay valid until the next call.
  void SetLine(absl::string_view line);
  // That line, in UTF-8.
  absl::string_view line() const { return line_; }
  // Appends the JSON for a column of that line, converted to `type`.
  void AppendColumn(size_t column, const HiveType& type,
                    std::string& json) const;

 private:
  // Splits at the delimiter of nesting level `level`, into at most `most`
  // pieces.
  void Split(absl::string_view text, size_t level, size_t most,
             std::vector<absl::string_view>& pieces) const;
  // These parse text of the type `stored`, and append it as `type`.
  void AppendValue(const HiveType& stored, const HiveType& type,
                   absl::string_view text, size_t level,
                   std::string& json) const;
  void AppendScalar(const HiveType& stored, const HiveType& type,
                    absl::string_view text, std::string& json) const;
  void AppendEntries(const HiveType& stored, const HiveType& type,
                     std::span<const absl::string_view> entries, size_t level,
                     std::string& json) const;
  std::string Unescape(absl::string_view text) const;

  const TextFormat& format_;
  std::optional<Transcoder> to_utf8_;
  std::string converted_;
  absl::string_view line_;
  std::vector<absl::string_view> fields_;
};

// Turns the text of one file of a partition, or of one split, into JSON Lines.
class RecordStream {
 public:
  // The members' columns are found in the file by name. See LayoutOf for how a
  // renamed column is found.
  RecordStream(TextFormat format, std::vector<RecordMember> members);
  RecordStream(const RecordStream&) = delete;

  // Takes the next piece of text, whose lines end in LF. A piece may end in
  // mid-line. The result is valid until the next call, and may be empty.
  absl::StatusOr<absl::string_view> Decode(absl::string_view text);

  int64_t records() const { return records_; }

 private:
  struct Output {
    HiveType type;
    // Such as `,"name":`, and then the value unless the file has that.
    std::string label;
    std::optional<size_t> in_file;
  };

  absl::Status Append(absl::string_view line);

  const TextFormat format_;
  RowDecoder decoder_{format_};
  std::vector<Output> outputs_;
  LineJoiner joiner_{LineEnds::kLf};
  int64_t lines_ = 0;
  int64_t records_ = 0;
  // The latest lines, which may turn out to be the footer.
  std::deque<std::string> held_back_;
  std::string json_;
};

}  // namespace jobtracker

#endif  // CATALOG_TEXT_ROW_DECODER_H_
