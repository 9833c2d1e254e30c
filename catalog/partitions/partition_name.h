#ifndef CATALOG_PARTITIONS_PARTITION_NAME_H_
#define CATALOG_PARTITIONS_PARTITION_NAME_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "catalog/schema.h"

namespace jobtracker {

// The value that stands for null.
inline constexpr absl::string_view kNullPartition =
    "__HIVE_DEFAULT_PARTITION__";

// Such as "year=2014/region=EU%2FWest". It is also the partition's usual
// directory within the table's.
std::string PartitionName(std::span<const Field> keys,
                          std::span<const std::string> values);

std::vector<std::string> PartitionValues(absl::string_view name);

// The normal form of a value that a user has typed for a key of `type`.
absl::StatusOr<std::string> CheckPartitionValue(const HiveType& type,
                                                const std::string& text);

}  // namespace jobtracker

#endif  // CATALOG_PARTITIONS_PARTITION_NAME_H_
