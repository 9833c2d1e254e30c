#include "base/json.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/status.h"

namespace jobtracker {
namespace {

// Copying and printing a value recurse, so depth is bounded.
constexpr int kMaxDepth = 64;

bool IsCount(const Json& json) {
  if (json.is_number_unsigned()) return json.get<uint64_t>() <= INT64_MAX;
  if (!json.is_number_float()) return false;
  const auto value = json.get<double>();
  return value >= 0 && value < 0x1p53 && value == std::floor(value);
}

}  // namespace

absl::StatusOr<Json> ParseJson(absl::string_view text) {
  if (absl::StrContains(text, '\0')) {
    return Invalid("holds a NUL byte; if it is UTF-16, save it as UTF-8");
  }
  try {
    bool too_deep = false;
    Json json = Json::parse(text, [&](int depth, Json::parse_event_t, Json&) {
      too_deep |= depth > kMaxDepth;
      return !too_deep;
    });
    if (!too_deep) return json;
    return Invalid("nested deeper than the limit of ", kMaxDepth);
  } catch (const Json::exception& error) {
    // The library's message starts with "[json.exception...] parse error at
    // line 1, column 2: ".
    absl::string_view cause = error.what();
    cause.remove_prefix(cause.find("] ") + 2);
    if (const size_t column = cause.find("column ");
        column != absl::string_view::npos && !absl::StrContains(text, '\n')) {
      cause.remove_prefix(column);
    }
    return Invalid("not valid JSON: ", cause.substr(0, 300));
  }
}

std::string ToText(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

JsonObject::JsonObject(const Json& json) : json_(json) {
  if (!json.is_object()) {
    status_ = Invalid("expected a JSON object, found ", json.type_name());
  }
}

std::string JsonObject::Text(const char* key,
                             std::optional<std::string> fallback) {
  const Json* value = Take(key, !fallback, "text",
                           [](const Json& json) { return json.is_string(); });
  return value != nullptr ? value->get<std::string>()
                          : std::move(fallback).value_or("");
}

int64_t JsonObject::Integer(const char* key, std::optional<int64_t> fallback,
                            int64_t max) {
  const Json* value =
      Take(key, !fallback, "a whole number, 0 or more", IsCount);
  if (value == nullptr) return fallback.value_or(0);
  if (value->get<int64_t>() <= max) return value->get<int64_t>();
  status_.Update(Invalid("\"", key, "\" is over the limit of ", max));
  return 0;
}

double JsonObject::Number(const char* key, std::optional<double> fallback) {
  const Json* value =
      Take(key, !fallback, "a number, 0 or more", [](const Json& json) {
        return json.is_number() && json.get<double>() >= 0;
      });
  return value != nullptr ? value->get<double>() : fallback.value_or(0);
}

int64_t JsonObject::Size(const char* key, int64_t max) {
  const auto found = json_.find(key);
  if (found == json_.end() || !found->is_string()) return Integer(key, 0, max);
  absl::StatusOr<int64_t> size = ParseSize(Text(key));
  if (size.value_or(0) > max)
    size = Invalid("over the limit of ", FormatSize(max));
  status_.Update(Annotate(absl::StrCat("\"", key, "\""), size.status()));
  return size.value_or(0);
}

bool JsonObject::Flag(const char* key, bool fallback) {
  const Json* value = Take(key, false, "true or false",
                           [](const Json& json) { return json.is_boolean(); });
  return value != nullptr ? value->get<bool>() : fallback;
}

std::vector<std::string> JsonObject::TextList(const char* key) {
  const Json* value =
      Take(key, false, R"(a list such as ["a", "b"])", [](const Json& json) {
        return json.is_array() &&
               std::all_of(json.begin(), json.end(),
                           [](const Json& item) { return item.is_string(); });
      });
  if (value == nullptr) return {};
  return value->get<std::vector<std::string>>();
}

std::span<const Json> JsonObject::List(const char* key) {
  const Json* value = Take(key, false, "a list",
                           [](const Json& json) { return json.is_array(); });
  if (value == nullptr) return {};
  return value->get_ref<const Json::array_t&>();
}

const Json& JsonObject::Object(const char* key) {
  static const Json kEmpty = Json::object();
  const Json* value = Take(key, false, "an object",
                           [](const Json& json) { return json.is_object(); });
  return value != nullptr ? *value : kEmpty;
}

absl::Status JsonObject::Finish() const {
  if (!json_.is_object()) return status_;
  // A misspelt field explains a missing one, so it is named first.
  for (const auto& field : json_.items()) {
    if (std::ranges::count(known_, field.key()) > 0) continue;
    return Invalid("unknown field \"", field.key(),
                   "\"; here are known: ", absl::StrJoin(known_, ", "));
  }
  return status_;
}

const Json* JsonObject::Take(const char* key, bool required,
                             absl::string_view expected,
                             bool (*is_right)(const Json&)) {
  known_.emplace_back(key);
  const auto found = json_.find(key);
  if (found == json_.end() || found->is_null()) {
    if (required) status_.Update(Invalid("\"", key, "\" is missing"));
    return nullptr;
  }
  if (is_right(*found)) return &*found;
  status_.Update(Invalid("\"", key, "\" must be ", expected, ", not ",
                         ToText(*found).substr(0, 100)));
  return nullptr;
}

}  // namespace jobtracker
