#ifndef SERVER_CORE_USER_QUOTAS_H_
#define SERVER_CORE_USER_QUOTAS_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "server/limits.h"

namespace jobtracker {

// Counts each user's unfinished jobs and their tasks, against the limits.
class UserQuotas {
 public:
  // Whether the user may have one more job, of this many tasks.
  absl::Status Check(const std::string& user, int64_t tasks,
                     const Limits& limits) const;

  // Whether the user may have this many more tasks.
  absl::Status CheckTasks(const std::string& user, int64_t tasks,
                          const Limits& limits) const;
  void AddJob(const std::string& user, int64_t tasks);
  void RemoveJob(const std::string& user, int64_t tasks);

 private:
  struct Usage {
    int64_t jobs = 0;
    int64_t tasks = 0;
  };

  Usage UsageOf(const std::string& user) const;

  std::map<std::string, Usage> usage_of_user_;
};

}  // namespace jobtracker

#endif  // SERVER_CORE_USER_QUOTAS_H_
