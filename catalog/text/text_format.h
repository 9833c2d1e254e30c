#ifndef CATALOG_TEXT_TEXT_FORMAT_H_
#define CATALOG_TEXT_TEXT_FORMAT_H_

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "catalog/schema.h"

namespace jobtracker {

// The columns of a text file, and LazySimpleSerDe's settings for it.
struct TextFormat {
  // Refuses what would be misread.
  static absl::StatusOr<TextFormat> Parse(const v1::TextLayout& layout);

  // Whether a file can be read a part at a time.
  bool is_splittable() const { return header_lines <= 1 && footer_lines == 0; }

  std::vector<Field> columns;
  // One for each nesting level, starting with the one between columns. An array
  // or a struct takes one level, and a map two.
  std::string delimiters;
  // The delimiters that were given as a character of several bytes. Hive takes
  // only one byte of each, so it misreads a row that has the character.
  std::vector<std::string> wide_delimiters;
  std::string null_marker = "\\N";
  std::optional<char> escape;
  bool escapes_line_breaks = false;
  bool last_column_takes_rest = false;
  // Otherwise CR does too.
  bool only_line_feeds_end_rows = false;
  // Empty for UTF-8.
  std::string charset;
  int header_lines = 0;
  int footer_lines = 0;
};

// Hive 2 knows only the misspelt key, and later versions only the other.
inline constexpr std::array<const char*, 2> kCollectionDelimiterKeys = {
    "collection.delim", "colelction.delim"};

// Whether a property of a table affects how its files are read, or is meant to.
bool IsTextProperty(absl::string_view key);

// Describes each property that Hive takes otherwise than it is plainly meant,
// such as a delimiter of two characters.
std::vector<std::string> FindMisleadingProperties(const v1::TextLayout& layout);

}  // namespace jobtracker

#endif  // CATALOG_TEXT_TEXT_FORMAT_H_
