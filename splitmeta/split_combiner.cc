#include "splitmeta/split_combiner.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "base/limits.h"

namespace jobtracker {
namespace {

class SplitCombiner {
 public:
  SplitCombiner(std::vector<PlannedSplit> splits, const CombineOptions& options)
      : splits_(std::move(splits)),
        options_(options),
        is_grouped_(splits_.size()) {}

  std::vector<PlannedSplit> Run() && {
    Pools by_host;
    Members without_hosts;
    for (size_t i = 0; i < splits_.size(); ++i) {
      if (splits_[i].hosts.empty()) without_hosts.push_back(i);
      for (const std::string& host : splits_[i].hosts) {
        by_host[host].push_back(i);
      }
    }
    Pack(without_hosts, Rest::kGroup);
    for (const auto& [host, pool] : by_host) Pack(pool, Rest::kLeave);
    for (auto& [host, pool] : by_host) {
      std::erase_if(pool, [this](size_t i) { return MayLeaveHost(i); });
      Pack(pool, Rest::kGroup);
    }
    for (const auto& [rack, pool] : RestByRack(by_host.size())) {
      Pack(pool, Rest::kGroup);
    }

    std::ranges::sort(groups_, {},
                      [](const Members& group) { return group.front(); });
    std::vector<PlannedSplit> combined;
    combined.reserve(groups_.size());
    for (const Members& group : groups_) combined.push_back(Join(group));
    return combined;
  }

 private:
  // Indexes into `splits_`, in order.
  using Members = std::vector<size_t>;
  using Pools = std::map<std::string, Members>;
  // What becomes of the last of a pool, which does not fill a group.
  enum class Rest : uint8_t { kLeave, kGroup };

  bool MayLeaveHost(size_t split) const {
    return options_.may_mix_hosts &&
           !absl::StartsWith(splits_[split].range.path, "node:");
  }

  Pools RestByRack(size_t hosts) const {
    Pools by_rack;
    for (size_t i = 0; i < splits_.size(); ++i) {
      if (is_grouped_[i]) continue;
      by_rack[hosts > 1 ? options_.rack_of(splits_[i].hosts.front()) : ""]
          .push_back(i);
    }
    return by_rack;
  }

  void Pack(const Members& pool, Rest rest) {
    Members group;
    int64_t bytes = 0;
    const auto close = [&] {
      for (const size_t member : group) is_grouped_[member] = true;
      if (!group.empty()) groups_.push_back(std::exchange(group, {}));
      bytes = 0;
    };
    for (const size_t i : pool) {
      // A split may name a host twice.
      if (is_grouped_[i] || (!group.empty() && group.back() == i)) continue;
      const int64_t length = splits_[i].range.length;
      if (length > options_.size - bytes) close();
      group.push_back(i);
      bytes = SaturatingAdd(bytes, length);
      if (bytes >= options_.size || group.size() == kMaxRangesPerSplit) close();
    }
    if (rest == Rest::kGroup) close();
  }

  // The hosts that hold all of the group or, if none does, the most of it.
  std::vector<std::string> HostsOf(const Members& group) const {
    std::map<std::string, std::pair<int64_t, size_t>> bytes_and_splits;
    for (const size_t i : group) {
      const std::vector<std::string>& hosts = splits_[i].hosts;
      for (auto host = hosts.begin(); host != hosts.end(); ++host) {
        if (std::find(hosts.begin(), host, *host) != host) continue;
        auto& [bytes, count] = bytes_and_splits[*host];
        bytes = SaturatingAdd(bytes, splits_[i].range.length);
        ++count;
      }
    }
    std::pair<int64_t, size_t> most;
    for (const auto& [host, held] : bytes_and_splits) {
      most = std::max(most, held);
    }
    std::vector<std::string> hosts;
    for (const auto& [host, held] : bytes_and_splits) {
      if (held == most) hosts.push_back(host);
    }
    return hosts;
  }

  PlannedSplit Join(const Members& group) {
    if (group.size() == 1) return std::move(splits_[group.front()]);
    PlannedSplit joined = {.hosts = HostsOf(group)};
    joined.range = std::move(splits_[group.front()].range);
    joined.more_ranges.reserve(group.size() - 1);
    for (const size_t i : std::span(group).subspan(1)) {
      joined.more_ranges.push_back(std::move(splits_[i].range));
    }
    return joined;
  }

  std::vector<PlannedSplit> splits_;
  const CombineOptions& options_;
  std::vector<bool> is_grouped_;
  std::vector<Members> groups_;
};

}  // namespace

std::vector<PlannedSplit> CombineSplits(std::vector<PlannedSplit> splits,
                                        const CombineOptions& options) {
  return SplitCombiner(std::move(splits), options).Run();
}

}  // namespace jobtracker
