// Strict reading of JSON that people write.

#ifndef BASE_JSON_H_
#define BASE_JSON_H_

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace jobtracker {

using Json = nlohmann::ordered_json;

// For text of several lines, an error names the line.
absl::StatusOr<Json> ParseJson(absl::string_view text);

// On one line. Bytes that are not UTF-8 become U+FFFD.
std::string ToText(const Json& json);

// Reads the fields of an object one by one. A field with no fallback is
// required; null counts as absent; numbers must not be negative. Finish returns
// the first error, or an error for a field that was never read.
class JsonObject {
 public:
  explicit JsonObject(const Json& json);

  std::string Text(const char* key, std::optional<std::string> fallback = {});
  int64_t Integer(const char* key, std::optional<int64_t> fallback = {},
                  int64_t max = INT64_MAX);
  double Number(const char* key, std::optional<double> fallback = {});
  // Bytes, as a number or as text such as "4G". Zero if absent.
  int64_t Size(const char* key, int64_t max);
  bool Flag(const char* key, bool fallback);
  // These three are empty if the field is absent.
  std::vector<std::string> TextList(const char* key);
  std::span<const Json> List(const char* key);
  const Json& Object(const char* key);

  absl::Status Finish() const;

 private:
  // Null if the field is absent or fails `is_right`.
  const Json* Take(const char* key, bool required, absl::string_view expected,
                   bool (*is_right)(const Json&));

  const Json& json_;
  std::vector<absl::string_view> known_;
  absl::Status status_;
};

}  // namespace jobtracker

#endif  // BASE_JSON_H_
