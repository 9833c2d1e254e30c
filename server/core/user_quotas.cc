#include "server/core/user_quotas.h"

#include "absl/strings/str_cat.h"

namespace jobtracker {

absl::Status UserQuotas::Check(const std::string& user, int64_t tasks,
                               const Limits& limits) const {
  if (UsageOf(user).jobs >= limits.max_jobs_per_user) {
    return OverLimit(user + "'s unfinished jobs would be", "max_jobs_per_user",
                     absl::StrCat(limits.max_jobs_per_user));
  }
  return CheckTasks(user, tasks, limits);
}

absl::Status UserQuotas::CheckTasks(const std::string& user, int64_t tasks,
                                    const Limits& limits) const {
  if (UsageOf(user).tasks + tasks > limits.max_tasks_per_user) {
    return OverLimit("the tasks of " + user + "'s unfinished jobs would be",
                     "max_tasks_per_user",
                     absl::StrCat(limits.max_tasks_per_user));
  }
  return absl::OkStatus();
}

void UserQuotas::AddJob(const std::string& user, int64_t tasks) {
  Usage& usage = usage_of_user_[user];
  ++usage.jobs;
  usage.tasks += tasks;
}

void UserQuotas::RemoveJob(const std::string& user, int64_t tasks) {
  Usage& usage = usage_of_user_[user];
  usage.tasks -= tasks;
  if (--usage.jobs == 0) usage_of_user_.erase(user);
}

UserQuotas::Usage UserQuotas::UsageOf(const std::string& user) const {
  const auto found = usage_of_user_.find(user);
  return found == usage_of_user_.end() ? Usage() : found->second;
}

}  // namespace jobtracker
