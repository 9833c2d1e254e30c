#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/json.h"
#include "base/text.h"
#include "catalog/partitions/partition_filter.h"
#include "catalog/partitions/partition_name.h"
#include "catalog/text/row_decoder.h"
#include "catalog/text/row_encoder.h"
#include "tests/fuzz/targets.h"

namespace jobtracker::fuzz {
namespace {

// Returns nothing if the row is refused, which only a wide delimiter may cause.
std::optional<std::string> RecordOf(const TextFormat& format,
                                    const std::string& line) {
  RecordStream stream(format, MembersOf(format.columns));
  const absl::StatusOr<absl::string_view> record = stream.Decode(line + "\n");
  if (record.ok()) return std::string(*record);
  Require(!format.wide_delimiters.empty() &&
              absl::StrContains(record.status().message(), "not one byte"),
          record.status().message());
  return std::nullopt;
}

// Returns the line, or nothing if the record is refused.
std::optional<std::string> LineOf(const TextFormat& format,
                                  const std::string& record) {
  const absl::StatusOr<Json> json = ParseJson(record);
  if (!json.ok() || !json->is_object()) return std::nullopt;
  const auto members = MatchMembers(format.columns, *json);
  if (!members.ok()) return std::nullopt;
  const absl::StatusOr<std::string> line = RowEncoder(format).Encode(*members);
  return line.ok() ? std::optional(*line) : std::nullopt;
}

}  // namespace

// Lines: columns, properties with ';' between them, a row, a record, a filter
// and a partition's name.
void FuzzTables(absl::string_view bytes) {
  std::vector<std::string> lines =
      absl::StrSplit(bytes, absl::ByAnyChar("\r\n"));
  lines.resize(6);
  // As `table create` calls it.
  const absl::StatusOr<Columns> columns = ParseColumns(ToValidUtf8(lines[0]));
  if (!columns.ok()) return;
  v1::TextLayout layout;
  *layout.mutable_columns() = *columns;
  for (const absl::string_view property : absl::StrSplit(lines[1], ';')) {
    const std::pair<std::string, std::string> pair =
        absl::StrSplit(property, absl::MaxSplits('=', 1));
    if (!pair.first.starts_with("skip."))
      (*layout.mutable_properties())[pair.first] = pair.second;
  }
  const absl::StatusOr<TextFormat> format = TextFormat::Parse(layout);
  if (!format.ok()) return;

  if (const std::optional<std::string> record = RecordOf(*format, lines[2])) {
    Require(ParseJson(*record).ok(), "a row does not become JSON");
    if (const auto line = LineOf(*format, *record)) {
      // Hive can read a written row that has a wide delimiter's bytes, but our
      // reader refuses it like any other that has them.
      Require(RecordOf(*format, *line).value_or(*record) == *record,
              "a record changes when it is written and read");
    }
  }
  LineOf(*format, lines[3]);

  std::vector<Field> keys = format->columns;
  std::erase_if(keys, [](const Field& key) { return !key.type.is_scalar(); });
  std::vector<std::string> values = PartitionValues(lines[5]);
  values.resize(keys.size());
  if (const auto filter = ParsePartitionFilter(lines[4], keys); filter.ok())
    (*filter)(values);
}

}  // namespace jobtracker::fuzz
