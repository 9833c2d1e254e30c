// The cluster and the jobs that every benchmark, and every peer, is given.

#ifndef TESTS_BENCH_WORKLOAD_H_
#define TESTS_BENCH_WORKLOAD_H_

#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "splitmeta/split_writer.h"

namespace jobtracker::bench {

inline constexpr int kSlotsPerWorker = 8;

inline std::string HostName(int number) { return absl::StrCat("node", number); }
inline std::string RackName(int host) {
  return absl::StrCat("/rack", host / 40);
}

// Each split lies on three different hosts, drawn at random. It is one block
// long or, if `uneven`, of any length up to that.
inline SplitFiles RandomSplits(int64_t count, int hosts, bool uneven = false) {
  constexpr int64_t kBlock = 64 << 20;
  std::mt19937 dice(count);
  SplitWriter writer;
  InputSplit split;
  for (int64_t i = 0; i < count; ++i) {
    std::vector<std::string> names;
    while (names.size() < 3) {
      const std::string name = HostName(static_cast<int>(dice() % hosts));
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
    const int64_t length =
        uneven ? static_cast<int64_t>(dice() % kBlock) : kBlock;
    split.ranges = {{"file:/data/in", i * kBlock, length}};
    writer.Add(split, length, names);
  }
  return std::move(writer).Finish();
}

}  // namespace jobtracker::bench

#endif  // TESTS_BENCH_WORKLOAD_H_
