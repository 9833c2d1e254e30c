// Hadoop's IDs: job_202601311200_0001, task_202601311200_0001_m_000000 and
// attempt_202601311200_0001_m_000000_0.

#ifndef SPLITMETA_IDS_H_
#define SPLITMETA_IDS_H_

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"

namespace jobtracker {

// IDs order as they were issued.
struct JobId {
  int64_t tracker_start = 0;  // yyyyMMddHHmm
  int32_t number = 0;

  auto operator<=>(const JobId&) const = default;

  template <typename H>
  friend H AbslHashValue(H hash, const JobId& id) {
    return H::combine(std::move(hash), id.tracker_start, id.number);
  }
};

// Each value is the type's letter in IDs.
enum class TaskType : char {
  kMap = 'm',
  kReduce = 'r',
  kJobPlan = 'p',
  kJobSetup = 's',
  kJobCleanup = 'c',
};

// The others are called steps. They plan the input, or set up, commit or abort
// the output.
constexpr bool IsMapOrReduce(TaskType type) {
  return type == TaskType::kMap || type == TaskType::kReduce;
}

struct TaskId {
  JobId job;
  TaskType type = TaskType::kMap;
  int32_t index = 0;

  auto operator<=>(const TaskId&) const = default;
};

struct AttemptId {
  TaskId task;
  int32_t number = 0;

  auto operator<=>(const AttemptId&) const = default;
};

std::string ToString(const JobId& id);
std::string ToString(const TaskId& id);
std::string ToString(const AttemptId& id);

std::optional<JobId> ParseJobId(absl::string_view text);
std::optional<TaskId> ParseTaskId(absl::string_view text);
std::optional<AttemptId> ParseAttemptId(absl::string_view text);

}  // namespace jobtracker

#endif  // SPLITMETA_IDS_H_
