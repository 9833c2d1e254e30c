#ifndef WORKER_INPUT_RAW_INPUT_H_
#define WORKER_INPUT_RAW_INPUT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "splitmeta/input_split.h"
#include "worker/input/range_opener.h"
#include "worker/input/task_input.h"

namespace jobtracker {

// The bytes of a split's one file, all of them, as they are stored.
absl::StatusOr<std::unique_ptr<TaskInput>> OpenRawSplit(
    const RangeOpener& opener, const InputSplit& split);

}  // namespace jobtracker

#endif  // WORKER_INPUT_RAW_INPUT_H_
