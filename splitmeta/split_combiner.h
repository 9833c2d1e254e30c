// Groups small splits, as Hadoop's CombineFileInputFormat does.

#ifndef SPLITMETA_SPLIT_COMBINER_H_
#define SPLITMETA_SPLIT_COMBINER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "splitmeta/split_planner.h"

namespace jobtracker {

// It keeps a split's record small enough for a worker to hold.
inline constexpr size_t kMaxRangesPerSplit = 10'000;

struct CombineOptions {
  // A group has at most this many bytes, unless it is one split.
  int64_t size = 0;
  // Whether a group may have files that no one host holds. It must not if its
  // task is pinned. Those of node:// never do.
  bool may_mix_hosts = true;
  // Hosts whose rack is not known all give the same answer.
  std::function<std::string(const std::string& host)> rack_of =
      [](const std::string&) { return ""; };
};

// First each host's splits fill groups. What is left over is grouped by rack.
// Groups are in the order of their first splits, and so is what is in each.
std::vector<PlannedSplit> CombineSplits(std::vector<PlannedSplit> splits,
                                        const CombineOptions& options);

}  // namespace jobtracker

#endif  // SPLITMETA_SPLIT_COMBINER_H_
