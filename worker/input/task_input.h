#ifndef WORKER_INPUT_TASK_INPUT_H_
#define WORKER_INPUT_TASK_INPUT_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace jobtracker {

// What a command reads.
class TaskInput {
 public:
  virtual ~TaskInput() = default;

  // The next bytes, valid until the next call; none at the end.
  virtual absl::StatusOr<absl::string_view> Next() = 0;
  // From 0 to 1.
  virtual double progress() const = 0;
  virtual int64_t lines() const = 0;
  // Of something that it has read, and that planning may not have seen.
  virtual std::string warning() const { return ""; }
};

}  // namespace jobtracker

#endif  // WORKER_INPUT_TASK_INPUT_H_
