#include "catalog/columnar/properties.h"

#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/status.h"

namespace jobtracker {
namespace {

struct ColumnarProperties {
  const char* by_position_key;
  const char* compression_key;
  // The property's values, and Arrow's names. The first is the default.
  std::vector<std::pair<absl::string_view, const char*>> codecs;
};

ColumnarProperties PropertiesOf(v1::TableFormat format) {
  if (format == v1::TABLE_FORMAT_ORC) {
    return {"orc.force.positional.evolution",
            "orc.compress",
            {{"ZLIB", "gzip"},
             {"SNAPPY", "snappy"},
             {"ZSTD", "zstd"},
             {"LZ4", "lz4_raw"},
             {"NONE", "uncompressed"}}};
  }
  return {"parquet.column.index.access",
          "parquet.compression",
          {{"SNAPPY", "snappy"},
           {"GZIP", "gzip"},
           {"ZSTD", "zstd"},
           {"LZ4", "lz4_hadoop"},
           {"LZ4_RAW", "lz4_raw"},
           {"BROTLI", "brotli"},
           {"UNCOMPRESSED", "uncompressed"},
           {"NONE", "uncompressed"}}};
}

}  // namespace

bool IsColumnarProperty(v1::TableFormat format, absl::string_view key) {
  const ColumnarProperties properties = PropertiesOf(format);
  return key == properties.by_position_key || key == properties.compression_key;
}

std::optional<bool> MatchesByPosition(const v1::TextLayout& layout) {
  const auto found =
      layout.properties().find(PropertiesOf(layout.format()).by_position_key);
  if (found == layout.properties().end()) return std::nullopt;
  return absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(found->second),
                                "true");
}

absl::StatusOr<std::string> CodecOf(const v1::TextLayout& layout) {
  const ColumnarProperties properties = PropertiesOf(layout.format());
  const auto found = layout.properties().find(properties.compression_key);
  std::vector<absl::string_view> known;
  for (const auto& [value, codec] : properties.codecs) {
    if (found == layout.properties().end() ||
        absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(found->second),
                               value)) {
      return codec;
    }
    known.push_back(value);
  }
  return Invalid(
      properties.compression_key, " is '", found->second,
      "', and only these can be written: ", absl::StrJoin(known, ", "));
}

}  // namespace jobtracker
