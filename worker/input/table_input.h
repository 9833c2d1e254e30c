#ifndef WORKER_INPUT_TABLE_INPUT_H_
#define WORKER_INPUT_TABLE_INPUT_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "catalog/schema.h"
#include "splitmeta/input_split.h"
#include "worker/input/range_opener.h"
#include "worker/input/task_input.h"

namespace jobtracker {

// The records of a table's split number `split`, as JSON Lines. With `names`,
// they have only those columns.
absl::StatusOr<std::unique_ptr<TaskInput>> OpenTableSplit(
    const RangeOpener& opener, const v1::TableInput& table, int32_t split,
    const std::vector<FileRange>& ranges, const ColumnNames& names);

}  // namespace jobtracker

#endif  // WORKER_INPUT_TABLE_INPUT_H_
