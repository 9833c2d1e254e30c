#include "columnar/read/record_plan.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "columnar/read/value_json.h"

namespace jobtracker::columnar {
namespace {

absl::StatusOr<RecordPlan> PlanForFile(const std::vector<std::string>& names,
                                       const Projection& projection) {
  std::vector<std::string> wanted;
  for (const auto& member : projection.members())
    wanted.push_back(member.name());
  RecordPlan plan;
  std::vector<bool> is_taken(names.size());
  for (const std::string& name : wanted.empty() ? names : wanted) {
    ASSIGN_OR_RETURN(const std::optional<int> column, FindName(names, name));
    if (!column) {
      return Invalid("column ", name, " is unknown; there are ",
                     absl::StrJoin(names, ", "));
    }
    if (is_taken[*column]) return Invalid("column ", name, " comes twice");
    is_taken[*column] = true;
    plan.members.push_back({names[*column], column});
  }
  return plan;
}

absl::StatusOr<HiveType> TypeOfMember(const Projection::Member& member) {
  Columns columns;
  columns.Add()->set_type(member.type());
  ASSIGN_OR_RETURN(std::vector<Field> fields, ParseTypes(columns));
  return std::move(fields.front().type);
}

// Hive 1 wrote ORC with _col0, _col1 and so on for the real names.
bool AreAllNumbered(const std::vector<std::string>& names) {
  return std::ranges::all_of(names, [](const std::string& name) {
    return name.starts_with("_col") && name.size() > 4 &&
           name.find_first_not_of("0123456789", 4) == std::string::npos;
  });
}

absl::StatusOr<RecordPlan> PlanForTable(const std::vector<std::string>& names,
                                        bool is_orc,
                                        const Projection& projection) {
  const bool has_no_names = is_orc && AreAllNumbered(names);
  const bool by_position = has_no_names || projection.by_position();
  // ORC's setting is only for the columns themselves.
  RecordPlan plan = {.matches_members_by_position =
                         is_orc ? has_no_names : by_position};
  for (const Projection::Member& member : projection.members()) {
    if (member.has_json()) {
      plan.members.push_back({.name = member.name(), .json = member.json()});
      continue;
    }
    const auto named = FindName(names, member.name());
    if (!by_position) RETURN_IF_ERROR(named.status());
    const std::optional<int> placed = member.position() < std::ssize(names)
                                          ? std::optional(member.position())
                                          : std::nullopt;
    const std::optional<int> column = by_position ? placed : *named;
    ASSIGN_OR_RETURN(HiveType type, TypeOfMember(member));
    plan.members.push_back(
        {.name = member.name(), .column = column, .type = std::move(type)});
    if (projection.is_matching_assumed() && !has_no_names &&
        named.value_or(std::nullopt) != placed && plan.warning.empty()) {
      plan.warning = absl::StrCat(
          "the table's column ", member.name(), " is read as ",
          column ? "the file's " + names[*column] : "null",
          ", since this metastore's Hive matches ORC's columns by ",
          by_position ? "position" : "name",
          "; to choose, set the table's orc.force.positional.evolution");
    }
  }
  if (std::ranges::any_of(
          plan.members,
          [](const auto& member) { return member.type.has_value(); }) &&
      std::ranges::none_of(plan.members, [](const auto& member) {
        return member.column.has_value();
      })) {
    plan.warning =
        "it has none of the columns that are read, so all are null; it has " +
        absl::StrJoin(names, ", ");
  }
  return plan;
}

}  // namespace

absl::StatusOr<RecordPlan> PlanRecords(const FileReader::Contents& file,
                                       v1::TableFormat format,
                                       const Projection& projection) {
  std::vector<std::string> names;
  for (const auto& column : file.columns) names.push_back(column.name);
  if (!projection.is_of_table()) return PlanForFile(names, projection);
  if (file.has_bare_rows)
    return Invalid("its rows have no columns, as a table's must");
  return PlanForTable(names, format == v1::TABLE_FORMAT_ORC, projection);
}

}  // namespace jobtracker::columnar
