// Tells the helper what a record has.

#ifndef CATALOG_COLUMNAR_PROJECTION_H_
#define CATALOG_COLUMNAR_PROJECTION_H_

#include <span>

#include "catalog/record_members.h"
#include "catalog/schema.h"
#include "jobtracker/columnar/helper.pb.h"

namespace jobtracker {

// For files that are no table's. With no names, a record has every column.
columnar::Projection ProjectionOf(const ColumnNames& names);

// For a partition of `table` that has this layout.
columnar::Projection ProjectionOf(const v1::TableInput& table,
                                  const v1::TextLayout& layout,
                                  std::span<const RecordMember> members);

}  // namespace jobtracker

#endif  // CATALOG_COLUMNAR_PROJECTION_H_
