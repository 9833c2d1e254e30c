#include "catalog/columnar/projection.h"

#include <optional>
#include <string>

#include "catalog/columnar/properties.h"

namespace jobtracker {

columnar::Projection ProjectionOf(const ColumnNames& names) {
  columnar::Projection projection;
  for (const std::string& name : names) {
    projection.add_members()->set_name(name);
  }
  return projection;
}

columnar::Projection ProjectionOf(const v1::TableInput& table,
                                  const v1::TextLayout& layout,
                                  std::span<const RecordMember> members) {
  columnar::Projection projection;
  projection.set_is_of_table(true);
  const bool is_orc = layout.format() == v1::TABLE_FORMAT_ORC;
  const std::optional<bool> by_position = MatchesByPosition(layout);
  projection.set_by_position(
      by_position.value_or(is_orc && table.matches_orc_by_position()));
  projection.set_is_matching_assumed(is_orc && !by_position);
  for (const RecordMember& member : members) {
    columnar::Projection::Member& added = *projection.add_members();
    added.set_name(member.field.name);
    added.set_position(member.position);
    if (member.json) {
      added.set_json(*member.json);
    } else {
      added.set_type(table.columns(member.position).type());
    }
  }
  return projection;
}

}  // namespace jobtracker
