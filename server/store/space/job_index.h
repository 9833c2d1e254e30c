#ifndef SERVER_STORE_SPACE_JOB_INDEX_H_
#define SERVER_STORE_SPACE_JOB_INDEX_H_

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/time.h"
#include "splitmeta/ids.h"

namespace jobtracker {

// A stretch of the stored jobs, and the direction in which to go through it.
struct JobRange {
  // Empty for every user's jobs.
  std::string user;
  // Neither of these two is included.
  std::optional<JobId> after;
  std::optional<JobId> before;
  bool newest_first = false;
};

// The stored jobs in the orders in which they are listed, so that a short list
// costs little however long the history is.
class JobIndex {
 public:
  // `finish` is nothing for a job that has not ended.
  void Add(const JobId& id, const std::string& user,
           std::optional<Time> finish);
  // Takes what Add was given.
  void Remove(const JobId& id, const std::string& user,
              std::optional<Time> finish);

  // Stops once `visit` returns false.
  void ForEach(const JobRange& range,
               absl::FunctionRef<bool(const JobId&)> visit) const;
  // The latest first. `user` is as in JobRange.
  std::vector<JobId> LastEnded(const std::string& user, size_t most) const;

 private:
  struct Orders {
    std::set<JobId> by_id;
    std::set<std::pair<Time, JobId>> by_finish;
  };

  // Null if the user has no jobs.
  const Orders* OrdersOf(const std::string& user) const;

  Orders of_all_;
  std::map<std::string, Orders> of_user_;
};

}  // namespace jobtracker

#endif  // SERVER_STORE_SPACE_JOB_INDEX_H_
