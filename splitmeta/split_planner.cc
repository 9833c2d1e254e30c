#include "splitmeta/split_planner.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/match.h"
#include "base/limits.h"
#include "base/status.h"
#include "splitmeta/split_meta_info.h"

namespace jobtracker {
namespace {

// The last split may be this much larger than the others.
constexpr double kSplitSlop = 1.1;

std::vector<std::string> HostsAt(const InputFile& file, int64_t offset) {
  const auto after =
      std::ranges::upper_bound(file.blocks, offset, {}, &BlockLocation::offset);
  if (after == file.blocks.begin()) return {};
  return std::prev(after)->hosts;
}

PlannedSplit SplitOf(const InputFile& file, int64_t start, int64_t length) {
  PlannedSplit split = {{file.path, start, length}, HostsAt(file, start)};
  if (file.identity) split.range.copies = {{.identity = file.identity}};
  return split;
}

int64_t SplitSizeFor(const InputFile& file, SplitSizes sizes) {
  const FileFormat* format = file.identity ? file.identity->format : nullptr;
  // Hadoop goes by the name, and may be what reads these splits.
  if (!GuessFormat(file.path).is_plain() ||
      (format != nullptr && !format->is_plain())) {
    return INT64_MAX;
  }
  const int64_t block =
      file.block_size > 0 ? file.block_size : kDefaultBlockSize;
  return std::max({int64_t{1}, sizes.min, std::min(sizes.max, block)});
}

}  // namespace

std::vector<FileRange> PlannedSplit::ranges() const {
  std::vector<FileRange> all = {range};
  all.insert(all.end(), more_ranges.begin(), more_ranges.end());
  return all;
}

int64_t PlannedSplit::length() const {
  int64_t sum = range.length;
  for (const FileRange& more : more_ranges) {
    sum = SaturatingAdd(sum, more.length);
  }
  return sum;
}

bool IsHidden(absl::string_view path) {
  const absl::string_view name = path.substr(path.rfind('/') + 1);
  return absl::StartsWith(name, "_") || absl::StartsWith(name, ".");
}

absl::StatusOr<std::vector<PlannedSplit>> PlanSplits(
    std::span<const InputFile> files, SplitSizes sizes) {
  constexpr size_t kMaxSplits = MetaInfoLimits().max_splits;
  std::vector<PlannedSplit> splits;
  for (const InputFile& file : files) {
    if (IsHidden(file.path)) continue;
    const int64_t size = SplitSizeFor(file, sizes);
    if (splits.size() + file.length / size > kMaxSplits) {
      return Invalid("the input would make more than the limit of ", kMaxSplits,
                     " splits a job; choose a larger split size");
    }
    int64_t start = 0;
    for (;
         static_cast<double>(file.length - start) / static_cast<double>(size) >
         kSplitSlop;
         start += size) {
      splits.push_back(SplitOf(file, start, size));
    }
    splits.push_back(SplitOf(file, start, file.length - start));
  }
  return splits;
}

void SortLargestFirst(std::vector<PlannedSplit>& splits) {
  std::ranges::stable_sort(splits, std::greater<>(), &PlannedSplit::length);
}

}  // namespace jobtracker
