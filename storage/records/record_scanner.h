// Where records end.

#ifndef STORAGE_RECORDS_RECORD_SCANNER_H_
#define STORAGE_RECORDS_RECORD_SCANNER_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace jobtracker {

inline constexpr size_t kMaxDelimiterBytes = 256;

struct RecordFormat {
  enum class Kind : uint8_t {
    kLines,      // LF, CR and CRLF each end a line.
    kCsv,        // As lines, but not inside quotes.
    kNul,        // A NUL ends a record.
    kDelimited,  // `delimiter` does.
  };

  // Whether a record's end cannot be told from the middle of a file.
  bool needs_scan() const;
  bool ends_in_nul() const;
  bool operator==(const RecordFormat&) const = default;

  Kind kind = Kind::kLines;
  // For kLines: how many make a record.
  int64_t lines = 1;
  // For kDelimited. It is not empty.
  std::string delimiter;
};

// Finds the ends of records in bytes that come in pieces, and keeps none of
// them but a part of a delimiter. It starts at the start of a record or, unless
// the format needs a scan, anywhere.
class RecordScanner {
 public:
  static constexpr size_t kNoEnd = absl::string_view::npos;

  // `format` must outlive this.
  explicit RecordScanner(const RecordFormat& format) : format_(format) {}

  // Takes the next bytes up to the first end of a record, and returns how many
  // those are; or takes all, and returns kNoEnd. Only the byte after a CR shows
  // where that line ends, so the result may be 0.
  size_t FindEnd(absl::string_view bytes);

  // Whether the bytes so far end inside a CSV field's quotes.
  bool is_in_quotes() const { return csv_ == Csv::kInQuotes; }
  // Whether CSV has had a quote where RFC 4180 allows none. Parsers differ in
  // where the records end after that.
  bool has_stray_quote() const { return has_stray_quote_; }

 private:
  enum class Csv : uint8_t { kFieldStart, kInField, kInQuotes, kAfterQuote };

  size_t FindLineEnd(absl::string_view bytes);
  // The index of the first CR or LF that ends a line, or kNoEnd.
  size_t FindCsvLineBreak(absl::string_view bytes);
  // `text` is outside quotes, and has no quote or line break.
  void PassOver(absl::string_view text);
  void OpenQuotes();
  size_t FindDelimiterEnd(absl::string_view bytes);

  const RecordFormat& format_;
  bool after_cr_ = false;
  int64_t lines_in_record_ = 0;
  Csv csv_ = Csv::kFieldStart;
  bool has_stray_quote_ = false;
  // The separator before this field, and the one that has come before quoted
  // fields so far. Each is NUL if there is none.
  char last_separator_ = 0;
  char separator_ = 0;
  // The last bytes, in which a delimiter may have begun.
  std::string tail_;
};

}  // namespace jobtracker

#endif  // STORAGE_RECORDS_RECORD_SCANNER_H_
