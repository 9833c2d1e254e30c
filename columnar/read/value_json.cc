#include "columnar/read/value_json.h"

#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "arrow/array.h"
#include "arrow/extension_type.h"
#include "base/status.h"
#include "catalog/text/scalars.h"

namespace jobtracker::columnar {
namespace {

using ArrayPointer = std::shared_ptr<arrow::Array>;

// Calls `visit` with the array as its own class of list.
template <typename Visit>
auto VisitList(const arrow::Array& array, Visit visit) {
  switch (array.type_id()) {
    case arrow::Type::LARGE_LIST:
      return visit(static_cast<const arrow::LargeListArray&>(array));
    case arrow::Type::FIXED_SIZE_LIST:
      return visit(static_cast<const arrow::FixedSizeListArray&>(array));
    case arrow::Type::LIST_VIEW:
      return visit(static_cast<const arrow::ListViewArray&>(array));
    case arrow::Type::LARGE_LIST_VIEW:
      return visit(static_cast<const arrow::LargeListViewArray&>(array));
    default:
      return visit(static_cast<const arrow::ListArray&>(array));
  }
}

// Nothing for a plain type.
std::optional<HiveType::Kind> NestedKindOf(const arrow::DataType& type) {
  if (type.id() == arrow::Type::STRUCT) return HiveType::Kind::kStruct;
  if (type.id() == arrow::Type::MAP) return HiveType::Kind::kMap;
  if (arrow::is_list_like(type.id()) || arrow::is_list_view(type.id())) {
    return HiveType::Kind::kArray;
  }
  return std::nullopt;
}

// As in Annotation::children. An extension's only child is what it stores.
ArrayPointer ChildOf(const ArrayPointer& array, int index) {
  if (array == nullptr) return nullptr;
  switch (array->type_id()) {
    case arrow::Type::EXTENSION:
      return static_cast<arrow::ExtensionArray&>(*array).storage();
    case arrow::Type::STRUCT:
      return static_cast<arrow::StructArray&>(*array).field(index);
    case arrow::Type::MAP: {
      const auto& map = static_cast<arrow::MapArray&>(*array);
      return index == 0 ? map.keys() : map.items();
    }
    default:
      return VisitList(*array, [](const auto& list) { return list.values(); });
  }
}

ColumnValues ChildOf(const ColumnValues& column, int index) {
  return {ChildOf(column.values, index), ChildOf(column.in_seconds, index)};
}

absl::StatusOr<Printer> ChildPrinter(const ColumnValues& column,
                                     const Annotation& annotation, int index,
                                     Target target, size_t index_in_target) {
  if (target.type != nullptr) {
    target.type = &target.type->fields[index_in_target].type;
  }
  return MakePrinter(ChildOf(column, index), annotation.children.at(index),
                     target);
}

bool PrintNull(int64_t /*index*/, std::string& json) {
  json += "null";
  return true;
}

absl::StatusOr<Printer> StructPrinter(const ColumnValues& column,
                                      const Annotation& annotation,
                                      Target target) {
  std::vector<std::string> names;
  for (const auto& field : column.values->type()->fields()) {
    names.push_back(field->name());
  }
  std::vector<std::pair<std::string, Printer>> members;
  const size_t count =
      target.type == nullptr ? names.size() : target.type->fields.size();
  for (size_t i = 0; i < count; ++i) {
    const std::string& name =
        target.type == nullptr ? names[i] : target.type->fields[i].name;
    std::optional<int> index;
    if (!target.matches_members_by_position) {
      ASSIGN_OR_RETURN(index, FindName(names, name));
    } else if (i < names.size()) {
      index = i;
    }
    ASSIGN_OR_RETURN(Printer print,
                     index ? ChildPrinter(column, annotation, *index, target, i)
                           : Printer(PrintNull));
    members.emplace_back(LabelOf(name, i == 0), std::move(print));
  }
  return [members = std::move(members)](int64_t i, std::string& json) {
    json += '{';
    for (const auto& [label, print] : members) {
      if (!print(i, json += label)) return false;
    }
    json += '}';
    return true;
  };
}

// A map is a list of pairs.
absl::StatusOr<Printer> ListPrinter(const ColumnValues& column,
                                    const Annotation& annotation,
                                    Target target) {
  ASSIGN_OR_RETURN(Printer element,
                   ChildPrinter(column, annotation, 0, target, 0));
  if (column.values->type_id() == arrow::Type::MAP) {
    ASSIGN_OR_RETURN(const Printer value,
                     ChildPrinter(column, annotation, 1, target, 1));
    element = [key = std::move(element), value](int64_t i, std::string& json) {
      const bool is_printed = key(i, json += '[') && value(i, json += ',');
      json += ']';
      return is_printed;
    };
  }
  return VisitList(*column.values, [&element](const auto& list) -> Printer {
    return [&list, element](int64_t i, std::string& json) {
      json += '[';
      for (int64_t j = 0; j < list.value_length(i); ++j) {
        if (j > 0) json += ',';
        if (!element(list.value_offset(i) + j, json)) return false;
      }
      json += ']';
      return true;
    };
  });
}

absl::StatusOr<Printer> PrinterOfValid(const ColumnValues& column,
                                       const Annotation& annotation,
                                       Target target) {
  const arrow::Array& array = *column.values;
  if (array.type_id() == arrow::Type::NA) return PrintNull;
  if (array.type_id() == arrow::Type::EXTENSION) {
    return MakePrinter(ChildOf(column, 0), annotation, target);
  }
  if (array.type_id() == arrow::Type::DICTIONARY) {
    const auto& coded = static_cast<const arrow::DictionaryArray&>(array);
    ASSIGN_OR_RETURN(const Printer print,
                     MakePrinter({coded.dictionary()}, annotation, target));
    return [&coded, print](int64_t i, std::string& json) {
      return print(coded.GetValueIndex(i), json);
    };
  }
  const std::optional<HiveType::Kind> kind = NestedKindOf(*array.type());
  if (!kind) return MakeScalarPrinter(column, annotation, target.type);
  if (target.type != nullptr && target.type->kind != kind) {
    return Invalid("it is ", array.type()->ToString(), " in the file and ",
                   ToString(*target.type),
                   " in the table, and that conversion is not supported");
  }
  return kind == HiveType::Kind::kStruct
             ? StructPrinter(column, annotation, target)
             : ListPrinter(column, annotation, target);
}

}  // namespace

std::optional<HiveType> HiveTypeOf(const arrow::DataType& type,
                                   const Annotation& annotation) {
  if (type.id() == arrow::Type::EXTENSION) {
    return HiveTypeOf(
        *static_cast<const arrow::ExtensionType&>(type).storage_type(),
        annotation);
  }
  if (type.id() == arrow::Type::DICTIONARY) {
    return HiveTypeOf(
        *static_cast<const arrow::DictionaryType&>(type).value_type(),
        annotation);
  }
  const std::optional<HiveType::Kind> kind = NestedKindOf(type);
  if (!kind) return ScalarTypeOf(type, annotation);
  HiveType nested = {*kind};
  const bool is_map = kind == HiveType::Kind::kMap;
  for (const auto& field : (is_map ? *type.field(0)->type() : type).fields()) {
    std::optional<HiveType> child = HiveTypeOf(
        *field->type(), annotation.children.at(nested.fields.size()));
    if (!child) return std::nullopt;
    nested.fields.push_back(
        {kind == HiveType::Kind::kStruct ? field->name() : "",
         *std::move(child)});
  }
  return nested;
}

absl::StatusOr<Printer> MakePrinter(const ColumnValues& column,
                                    const Annotation& annotation,
                                    Target target) {
  ASSIGN_OR_RETURN(Printer print, PrinterOfValid(column, annotation, target));
  if (column.values->null_count() == 0) return print;
  return [&array = *column.values, print = std::move(print)](
             int64_t i, std::string& json) {
    return array.IsNull(i) ? PrintNull(i, json) : print(i, json);
  };
}

std::string LabelOf(absl::string_view name, bool is_first) {
  std::string label = is_first ? "" : ",";
  AppendJsonString(name, label);
  return label + ':';
}

absl::StatusOr<std::optional<int>> FindName(
    const std::vector<std::string>& names, absl::string_view name) {
  std::vector<int> exact;
  std::vector<int> in_any_case;
  for (int i = 0; i < std::ssize(names); ++i) {
    if (!absl::EqualsIgnoreCase(names[i], name)) continue;
    (names[i] == name ? exact : in_any_case).push_back(i);
  }
  const std::vector<int>& found = exact.empty() ? in_any_case : exact;
  if (found.size() > 1)
    return Invalid("the name ", name, " comes twice in the file");
  return found.empty() ? std::nullopt : std::optional(found.front());
}

}  // namespace jobtracker::columnar
