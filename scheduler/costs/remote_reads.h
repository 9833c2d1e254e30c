#ifndef SCHEDULER_COSTS_REMOTE_READS_H_
#define SCHEDULER_COSTS_REMOTE_READS_H_

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "scheduler/types.h"

namespace jobtracker {

// How many times longer maps took at one distance from their data. Each of the
// latest hosts to run one has a single vote, and the extreme votes are left
// out, so that one slow host does not pass for a slow network.
class RemoteReads {
 public:
  struct Vote {
    // Negative if the vote was stored: hosts are numbered anew at each start.
    int32_t voter;
    double slowdown;
  };

  RemoteReads() = default;
  // From the store. The latest slowdown comes first.
  RemoteReads(std::span<const double> slowdowns, int64_t attempts);

  // `spread` is that of the maps' times on their data. See Forecast.
  void AddVoteOfHost(HostId host, double slowdown, double spread);
  // For the whole cluster, where jobs vote in place of hosts. Jobs really do
  // differ, so none of their votes is left out.
  void AddVoteOfJob(int32_t job, double slowdown);
  // An attempt that is overdue may vote several times before it ends, so
  // attempts are counted apart from votes.
  void CountFinishedAttempt() { ++finished_attempts_; }

  // The latest first.
  std::span<const Vote> votes() const { return votes_; }
  // How many attempts the votes rest on.
  int64_t attempts() const {
    return std::max<int64_t>(finished_attempts_, std::ssize(votes_));
  }
  // What the votes come to. 1 if there are none.
  double slowdown() const { return slowdown_; }

 private:
  void ReplaceVote(const Vote& vote);
  double MeanOfMiddleVotes() const;

  std::vector<Vote> votes_;
  int64_t finished_attempts_ = 0;
  double slowdown_ = 1;
};

}  // namespace jobtracker

#endif  // SCHEDULER_COSTS_REMOTE_READS_H_
