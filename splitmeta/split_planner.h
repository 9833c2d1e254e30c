// Cuts files into splits as Hadoop's FileInputFormat (new API) does, except
// that only plain text is cut anywhere, and a file with row groups between
// them.

#ifndef SPLITMETA_SPLIT_PLANNER_H_
#define SPLITMETA_SPLIT_PLANNER_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "splitmeta/input_split.h"

namespace jobtracker {

// Of the splits of a file that has no blocks of its own.
inline constexpr int64_t kDefaultBlockSize = 64 << 20;

struct BlockLocation {
  int64_t offset = 0;
  std::vector<std::string> hosts;
};

struct InputFile {
  std::string path;
  int64_t length = 0;
  int64_t block_size = 0;             // Zero if the file system gives none.
  std::vector<BlockLocation> blocks;  // By offset. Empty on a local disk.
  std::optional<FileIdentity> identity;
  // Of Parquet or ORC, in order. Without them, such a file is not cut.
  std::vector<int64_t> row_group_starts;
  // If it turns out to be plain text.
  bool may_be_cut_anywhere = true;
};

struct SplitSizes {
  int64_t min = 1;
  int64_t max = INT64_MAX;
};

struct PlannedSplit {
  std::vector<FileRange> ranges() const;
  // Of all its ranges.
  int64_t length() const;

  FileRange range;
  std::vector<std::string> hosts;
  // What CombineSplits has put after `range`.
  std::vector<FileRange> more_ranges;
};

// Whether the last part of `path` starts with `_` or `.`.
bool IsHidden(absl::string_view path);

// Whether the file would have several splits, if it could be cut anywhere.
bool IsLargerThanASplit(const InputFile& file, SplitSizes sizes);

// The splits of `files`, in order. Hidden files have none. Fails if there would
// be more than a job may have.
absl::StatusOr<std::vector<PlannedSplit>> PlanSplits(
    std::span<const InputFile> files, SplitSizes sizes);

// The order in which Hadoop writes splits.
void SortLargestFirst(std::vector<PlannedSplit>& splits);

}  // namespace jobtracker

#endif  // SPLITMETA_SPLIT_PLANNER_H_
