// The input of a job with no files: a task for each item.

#ifndef CLIENT_PLANNING_ITEMS_H_
#define CLIENT_PLANNING_ITEMS_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "splitmeta/split_writer.h"
#include "storage/file_system.h"

namespace jobtracker {

struct NumberRange {
  int64_t first = 0;
  int64_t last = 0;
  // Numbers are padded with zeros to this many characters.
  int width = 0;
};

// "1-10", "-5-5" or "001-100".
absl::StatusOr<NumberRange> ParseNumberRange(absl::string_view text);

SplitFiles PlanNumbers(const NumberRange& range);

// An item for each line that is not blank. `name` is for errors.
absl::StatusOr<SplitFiles> PlanLines(std::unique_ptr<InputStream> file,
                                     const std::string& name);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_ITEMS_H_
