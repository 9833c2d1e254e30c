// Cuts files into splits as Hadoop's FileInputFormat (new API) does, except
// that a bzip2 file stays whole.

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

struct BlockLocation {
  int64_t offset = 0;
  std::vector<std::string> hosts;
};

struct InputFile {
  std::string path;
  int64_t length = 0;
  int64_t block_size = 0;
  std::vector<BlockLocation> blocks;  // By offset. Empty on a local disk.
  std::optional<FileIdentity> identity;
};

struct SplitSizes {
  int64_t min = 1;
  int64_t max = INT64_MAX;
};

struct PlannedSplit {
  FileRange range;
  std::vector<std::string> hosts;
};

enum class Compression : uint8_t {
  kNone,
  kGzip,
  kDeflate,
  kBzip2,
  kZstd,
  kSnappy,
  kLz4
};

// Goes by the name's suffix, as Hadoop does.
Compression CompressionOf(absl::string_view path);

// Whether the last part of `path` starts with `_` or `.`.
bool IsHidden(absl::string_view path);

// The splits of `files`, in order. Hidden files have none. Fails if there would
// be more than a job may have.
absl::StatusOr<std::vector<PlannedSplit>> PlanSplits(
    std::span<const InputFile> files, SplitSizes sizes);

// The order in which Hadoop writes splits.
void SortLargestFirst(std::vector<PlannedSplit>& splits);

}  // namespace jobtracker

#endif  // SPLITMETA_SPLIT_PLANNER_H_
