#ifndef WORKER_INPUT_TABLE_INPUT_H_
#define WORKER_INPUT_TABLE_INPUT_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "catalog/columnar/reader.h"
#include "catalog/schema.h"
#include "splitmeta/input_split.h"
#include "worker/input/range_opener.h"
#include "worker/input/task_input.h"

namespace jobtracker {

// What all splits of one read of a table have in common.
struct TableRead {
  const v1::TableInput& table;
  // If there are any, a record has only these columns.
  const ColumnNames& names;
  const RangeOpener& opener;
  ColumnarReader& rows;
};

// The records of split number `split`, as JSON Lines.
absl::StatusOr<std::unique_ptr<TaskInput>> OpenTableSplit(
    const TableRead& read, int32_t split, const std::vector<FileRange>& ranges);

}  // namespace jobtracker

#endif  // WORKER_INPUT_TABLE_INPUT_H_
