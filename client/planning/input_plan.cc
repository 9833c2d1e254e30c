#include "client/planning/input_plan.h"

#include <algorithm>
#include <utility>

#include "base/files.h"
#include "base/limits.h"
#include "base/status.h"
#include "client/planning/columnar_files.h"
#include "client/planning/input_files.h"
#include "client/planning/manifest.h"
#include "client/planning/split_alignment.h"
#include "client/planning/staging.h"
#include "splitmeta/hadoop_keys.h"

namespace jobtracker {
namespace {

absl::StatusOr<std::vector<InputFile>> FindFiles(FileSystems& file_systems,
                                                 const InputRequest& input,
                                                 const JobConf& conf) {
  ASSIGN_OR_RETURN(const bool recursive,
                   conf.GetBool(keys::kRecursiveInput, false));
  FindOptions options = {.recursive = input.recursive || recursive,
                         .threads = kFilesAtOnce};
  absl::Status skipped;
  if (input.skip_missing_hosts) {
    options.skip_missing_host = [&](const absl::Status& why) {
      skipped.Update(why);
      input.warn(WarnOfSkippedHost(why));
    };
  }
  ASSIGN_OR_RETURN(
      std::vector<InputFile> files,
      ListInputFiles(file_systems, input.paths, options, input.warn));
  if (files.empty()) RETURN_IF_ERROR(Annotate("no input is left", skipped));
  return files;
}

// As in Hadoop Streaming, the number of maps that is asked for makes splits
// smaller, but never larger. A command that opens its file itself may not
// expect that.
absl::Status AimAtMapCount(const InputRequest& input, const JobConf& conf,
                           const std::vector<InputFile>& files,
                           SplitSizes& sizes) {
  ASSIGN_OR_RETURN(const int64_t maps, conf.GetInt(keys::kMaps, 0));
  if (maps == 0 || !input.will_be_read) return absl::OkStatus();
  int64_t total = 0;
  for (const InputFile& file : files) total = SaturatingAdd(total, file.length);
  sizes.max = std::min(sizes.max, std::max<int64_t>(total / maps, 1));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<PlannedSplit>> PlanFiles(FileSystems& file_systems,
                                                    const InputRequest& input,
                                                    const JobConf& conf) {
  ASSIGN_OR_RETURN(SplitSizes sizes, SplitSizesFor(input, conf));
  ASSIGN_OR_RETURN(std::vector<InputFile> files,
                   FindFiles(file_systems, input, conf));
  RETURN_IF_ERROR(AimAtMapCount(input, conf, files, sizes));
  FindFormats(file_systems, input.records, files);
  if (input.will_be_read && !input.records.needs_scan())
    RowGroupFinder(file_systems, sizes).Find(files);
  ASSIGN_OR_RETURN(std::vector<PlannedSplit> splits, PlanSplits(files, sizes));
  if (input.records.needs_scan()) {
    RETURN_IF_ERROR(AlignSplits(file_systems, input, splits));
  }
  return splits;
}

absl::StatusOr<std::vector<PlannedSplit>> PlanManifest(
    FileSystems& file_systems, const InputRequest& input) {
  ASSIGN_OR_RETURN(const std::string text,
                   input.piped_text
                       ? *input.piped_text
                       : ReadFile(input.manifest, kMaxSplitFileBytes));
  return ParseManifest(
      file_systems, text, input.manifest,
      {input.will_be_read, input.skip_missing_hosts, input.warn});
}

}  // namespace

absl::StatusOr<SplitSizes> SplitSizesFor(const InputRequest& input,
                                         const JobConf& conf) {
  if (input.whole_files) return SplitSizes{INT64_MAX, INT64_MAX};
  SplitSizes sizes = {input.split_size, input.split_size};
  if (input.split_size == 0) {
    ASSIGN_OR_RETURN(sizes.min,
                     conf.GetInt(keys::kMinSplitSize, 1, 0, INT64_MAX));
    ASSIGN_OR_RETURN(sizes.max,
                     conf.GetInt(keys::kMaxSplitSize, 0, 0, INT64_MAX));
    // No one means a split for each byte.
    if (sizes.max == 0) sizes.max = INT64_MAX;
  }
  return sizes;
}

absl::StatusOr<std::vector<PlannedSplit>> PlanInput(FileSystems& file_systems,
                                                    const InputRequest& input,
                                                    const JobConf& conf) {
  ASSIGN_OR_RETURN(std::vector<PlannedSplit> splits,
                   input.manifest.empty() ? PlanFiles(file_systems, input, conf)
                                          : PlanManifest(file_systems, input));
  if (input.combine.size > 0) {
    splits = CombineSplits(std::move(splits), input.combine);
  }
  if (input.largest_first) SortLargestFirst(splits);
  return splits;
}

}  // namespace jobtracker
