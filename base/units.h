// What workers offer and jobs ask for by name.

#ifndef BASE_UNITS_H_
#define BASE_UNITS_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace jobtracker {

// How many units of each resource, such as "gpu".
using UnitCounts = std::map<std::string, int64_t>;
using Labels = std::map<std::string, std::string>;

// A resource's name ends up in a variable's, so it has lower-case letters,
// digits and underscores only.
absl::Status CheckResourceName(absl::string_view name);
absl::Status CheckUnitCounts(const UnitCounts& units);
absl::Status CheckLabels(const Labels& labels);

}  // namespace jobtracker

#endif  // BASE_UNITS_H_
