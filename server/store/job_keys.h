#ifndef SERVER_STORE_JOB_KEYS_H_
#define SERVER_STORE_JOB_KEYS_H_

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "splitmeta/ids.h"

namespace jobtracker {

// Which job each user's keys stand for, among the jobs that are in the
// scheduler or in the history.
class JobKeys {
 public:
  std::optional<JobId> Find(const std::string& user,
                            const std::string& key) const {
    const auto found = job_of_key_.find({user, key});
    if (found == job_of_key_.end()) return std::nullopt;
    return found->second;
  }

  // Does nothing for a job that has no key.
  void Add(const std::string& user, const std::string& key, const JobId& job) {
    if (key.empty()) return;
    job_of_key_[{user, key}] = job;
    key_of_job_[job] = {user, key};
  }

  // The job has been deleted.
  void Remove(const JobId& job) {
    if (const auto key = key_of_job_.extract(job)) {
      job_of_key_.erase(key.mapped());
    }
  }

 private:
  using UserAndKey = std::pair<std::string, std::string>;

  std::map<UserAndKey, JobId> job_of_key_;
  std::map<JobId, UserAndKey> key_of_job_;
};

}  // namespace jobtracker

#endif  // SERVER_STORE_JOB_KEYS_H_
