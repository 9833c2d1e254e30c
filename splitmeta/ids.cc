#include "splitmeta/ids.h"

#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace jobtracker {
namespace {

std::string Format(absl::string_view prefix, const TaskId& id) {
  const char letter = static_cast<char>(id.type);
  return absl::StrCat(prefix, id.job.tracker_start, "_",
                      absl::Dec(id.job.number, absl::kZeroPad4), "_",
                      absl::string_view(&letter, 1), "_",
                      absl::Dec(id.index, absl::kZeroPad6));
}

// Each of these takes an underscore and its part from the front of `text`.

template <typename Number>
bool ConsumeNumber(absl::string_view& text, Number& number) {
  if (text.size() < 2 || text[0] != '_' || !absl::ascii_isdigit(text[1])) {
    return false;
  }
  const auto [end, error] =
      std::from_chars(text.data() + 1, text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

bool ConsumeJob(absl::string_view& text, JobId& id) {
  return ConsumeNumber(text, id.tracker_start) &&
         ConsumeNumber(text, id.number);
}

bool ConsumeTask(absl::string_view& text, TaskId& id) {
  if (!ConsumeJob(text, id.job) || text.size() < 2 || text[0] != '_' ||
      !absl::StrContains("mrpsc", text[1])) {
    return false;
  }
  id.type = static_cast<TaskType>(text[1]);
  text.remove_prefix(2);
  return ConsumeNumber(text, id.index);
}

}  // namespace

std::string ToString(const JobId& id) {
  return absl::StrCat("job_", id.tracker_start, "_",
                      absl::Dec(id.number, absl::kZeroPad4));
}

std::string ToString(const TaskId& id) { return Format("task_", id); }

std::string ToString(const AttemptId& id) {
  return absl::StrCat(Format("attempt_", id.task), "_", id.number);
}

std::optional<JobId> ParseJobId(absl::string_view text) {
  JobId id;
  if (absl::ConsumePrefix(&text, "job") && ConsumeJob(text, id) &&
      text.empty()) {
    return id;
  }
  return std::nullopt;
}

std::optional<TaskId> ParseTaskId(absl::string_view text) {
  TaskId id;
  if (absl::ConsumePrefix(&text, "task") && ConsumeTask(text, id) &&
      text.empty()) {
    return id;
  }
  return std::nullopt;
}

std::optional<AttemptId> ParseAttemptId(absl::string_view text) {
  AttemptId id;
  if (absl::ConsumePrefix(&text, "attempt") && ConsumeTask(text, id.task) &&
      ConsumeNumber(text, id.number) && text.empty()) {
    return id;
  }
  return std::nullopt;
}

}  // namespace jobtracker
