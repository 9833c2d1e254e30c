// The properties of a Parquet or an ORC table that affect its files.

#ifndef CATALOG_COLUMNAR_PROPERTIES_H_
#define CATALOG_COLUMNAR_PROPERTIES_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "jobtracker/v1/table.pb.h"

namespace jobtracker {

bool IsColumnarProperty(v1::TableFormat format, absl::string_view key);

// Whether the files' columns are matched by position, if the table says.
std::optional<bool> MatchesByPosition(const v1::TextLayout& layout);

// The codec for new files, by Arrow's name for it.
absl::StatusOr<std::string> CodecOf(const v1::TextLayout& layout);

}  // namespace jobtracker

#endif  // CATALOG_COLUMNAR_PROPERTIES_H_
