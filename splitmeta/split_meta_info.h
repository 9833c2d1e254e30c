// job.splitmetainfo: all that a tracker knows of a job's splits.

#ifndef SPLITMETA_SPLIT_META_INFO_H_
#define SPLITMETA_SPLIT_META_INFO_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace jobtracker {

inline constexpr absl::string_view kMetaInfoFileName = "job.splitmetainfo";
inline constexpr absl::string_view kMetaInfoMagic = "META-SPL";
inline constexpr int32_t kMetaInfoVersion = 1;

// Where a task finds its split: a job.split file and a position in that file.
struct TaskSplitIndex {
  absl::string_view split_location;
  int64_t start_offset = 0;
};

// An index into `SplitNames::hosts`.
using LocationIndex = uint32_t;

struct TaskSplitMetaInfo {
  TaskSplitIndex split_index;
  int64_t input_data_length = 0;
  // The hosts that hold the split's data, in the file's order.
  std::span<const LocationIndex> locations;
};

// What the TaskSplitMetaInfos of one job point into. Each name is kept once,
// so a split costs no allocation.
struct SplitNames {
  std::string split_location;
  std::vector<std::string> hosts;  // Valid UTF-8.
  std::vector<LocationIndex> locations;
};

struct JobSplitMetaInfo {
  std::unique_ptr<const SplitNames> names;
  std::vector<TaskSplitMetaInfo> splits;
};

struct MetaInfoLimits {
  // Hosts past this many are dropped from a split; they are no error.
  size_t max_locations = SIZE_MAX;
  // More than these is kResourceExhausted.
  size_t max_splits = 20'000'000;
  size_t max_hosts = 100'000;
};

// Parses the file's bytes. `split_location` names the job.split that it
// describes. Errors give the cause; the caller adds the file's name.
absl::StatusOr<JobSplitMetaInfo> ReadSplitMetaInfo(
    absl::string_view bytes, absl::string_view split_location,
    const MetaInfoLimits& limits = {});

}  // namespace jobtracker

#endif  // SPLITMETA_SPLIT_META_INFO_H_
