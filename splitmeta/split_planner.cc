#include "splitmeta/split_planner.h"

#include <algorithm>
#include <functional>
#include <numeric>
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
  const int64_t block =
      file.block_size > 0 ? file.block_size : kDefaultBlockSize;
  return std::max({int64_t{1}, sizes.min, std::min(sizes.max, block)});
}

bool ExceedsSplit(int64_t length, int64_t size) {
  return static_cast<double>(length) / static_cast<double>(size) > kSplitSlop;
}

bool CanBeCutAnywhere(const InputFile& file) {
  const FileFormat* format = file.identity ? file.identity->format : nullptr;
  // Hadoop goes by the name, and may be what reads these splits.
  return file.may_be_cut_anywhere && GuessFormat(file.path).is_plain() &&
         (format == nullptr || format->is_plain());
}

// A split gets the row groups whose middles lie in one stretch of `size` bytes.
// So with the block size, most of a split is in one block, whose hosts it gets.
void CutBetweenRowGroups(const InputFile& file, int64_t size,
                         std::vector<PlannedSplit>& splits) {
  const std::vector<int64_t>& starts = file.row_group_starts;
  const auto stretch_of = [&](size_t i) {
    const int64_t end = i + 1 < starts.size() ? starts[i + 1] : file.length;
    return std::midpoint(starts[i], end) / size;
  };
  int64_t start = 0;
  const auto cut_at = [&](int64_t end) {
    splits.push_back(SplitOf(file, start, end - start));
    splits.back().hosts = HostsAt(file, std::midpoint(start, end));
    start = end;
  };
  for (size_t i = 1; i < starts.size(); ++i) {
    if (stretch_of(i) > stretch_of(i - 1) && starts[i] > starts[i - 1]) {
      cut_at(starts[i]);
    }
  }
  cut_at(file.length);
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

bool IsLargerThanASplit(const InputFile& file, SplitSizes sizes) {
  return ExceedsSplit(file.length, SplitSizeFor(file, sizes));
}

absl::StatusOr<std::vector<PlannedSplit>> PlanSplits(
    std::span<const InputFile> files, SplitSizes sizes) {
  constexpr size_t kMaxSplits = MetaInfoLimits().max_splits;
  std::vector<PlannedSplit> splits;
  for (const InputFile& file : files) {
    if (IsHidden(file.path)) continue;
    const int64_t size =
        CanBeCutAnywhere(file) ? SplitSizeFor(file, sizes) : INT64_MAX;
    const size_t most_cuts = file.row_group_starts.empty()
                                 ? file.length / size
                                 : file.row_group_starts.size();
    if (splits.size() + most_cuts > kMaxSplits) {
      return Invalid("the input would make more than the limit of ", kMaxSplits,
                     " splits a job; choose a larger split size");
    }
    if (!file.row_group_starts.empty()) {
      CutBetweenRowGroups(file, SplitSizeFor(file, sizes), splits);
      continue;
    }
    int64_t start = 0;
    for (; ExceedsSplit(file.length - start, size); start += size) {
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
