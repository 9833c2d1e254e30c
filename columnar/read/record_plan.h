// Which of a file's columns each member of a record is.

#ifndef COLUMNAR_READ_RECORD_PLAN_H_
#define COLUMNAR_READ_RECORD_PLAN_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "catalog/schema.h"
#include "columnar/read/file_reader.h"

namespace jobtracker::columnar {

struct RecordPlan {
  struct Member {
    std::string name;
    // If the file has no column for it, it is `json` in each record.
    std::optional<int> column;
    std::string json = "null";
    // The table's.
    std::optional<HiveType> type;
  };

  std::vector<Member> members;
  bool matches_members_by_position = false;
  // Set where the result is probably not what the user expects.
  std::string warning;
};

absl::StatusOr<RecordPlan> PlanRecords(const FileReader::Contents& file,
                                       v1::TableFormat format,
                                       const Projection& projection);

}  // namespace jobtracker::columnar

#endif  // COLUMNAR_READ_RECORD_PLAN_H_
