#ifndef CATALOG_PARTITIONS_PARTITION_FILTER_H_
#define CATALOG_PARTITIONS_PARTITION_FILTER_H_

#include <functional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "catalog/schema.h"

namespace jobtracker {

// Whether a partition matches, given its value for each key.
using PartitionFilter = std::function<bool(std::span<const std::string>)>;

// Parses HCatalog's filter language; docs/tables.md describes it. An empty
// filter matches everything.
//
// Filters are applied here and never by the metastore, which silently ignores
// whatever follows a valid prefix, and its versions differ in what they accept.
absl::StatusOr<PartitionFilter> ParsePartitionFilter(
    absl::string_view text, std::span<const Field> keys);

}  // namespace jobtracker

#endif  // CATALOG_PARTITIONS_PARTITION_FILTER_H_
