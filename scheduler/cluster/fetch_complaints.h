#ifndef SCHEDULER_CLUSTER_FETCH_COMPLAINTS_H_
#define SCHEDULER_CLUSTER_FETCH_COMPLAINTS_H_

#include "absl/container/btree_map.h"
#include "base/time.h"
#include "scheduler/types.h"

namespace jobtracker {

// Which workers have said that they cannot reach which other worker's map
// output, for one job. For each accused worker, the first complaint stands.
class FetchComplaints {
 public:
  struct Complaint {
    SessionId complainer = 0;
    // When it began to complain without a break, and when it last did.
    Time since;
    Time last;
  };

  // Returns the complaint that stands, which may be another worker's.
  const Complaint& Add(SessionId complainer, SessionId accused, Time now) {
    // A reduce repeats its complaint more often than this while it has cause.
    constexpr Duration kLongestGap = std::chrono::minutes(1);
    // Long enough for a reduce that was moved to find a slot, as a rule.
    constexpr Duration kStandsFor = std::chrono::minutes(10);

    Complaint& standing = by_accused_[accused];
    const Duration lasts =
        standing.complainer == complainer ? kLongestGap : kStandsFor;
    if (standing.complainer == 0 || now - standing.last > lasts) {
      standing = {.complainer = complainer, .since = now};
    }
    if (standing.complainer == complainer) standing.last = now;
    return standing;
  }

  bool Has(SessionId complainer, SessionId accused) const {
    const auto found = by_accused_.find(accused);
    return found != by_accused_.end() && found->second.complainer == complainer;
  }

 private:
  absl::btree_map<SessionId, Complaint> by_accused_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_CLUSTER_FETCH_COMPLAINTS_H_
