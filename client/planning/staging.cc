#include "client/planning/staging.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "client/planning/input_files.h"
#include "client/planning/manifest.h"
#include "splitmeta/hadoop_keys.h"
#include "splitmeta/job_xml.h"
#include "splitmeta/split_planner.h"
#include "storage/file_system.h"

namespace jobtracker {
namespace {

constexpr size_t kMaxSplitFileBytes = size_t{16} << 30;

absl::StatusOr<std::string> Read(FileSystems& file_systems,
                                 const std::string& path, size_t max_size) {
  ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(path));
  ASSIGN_OR_RETURN(const FileStatus status, fs->Stat(path));
  if (status.kind != FileStatus::Kind::kFile) {
    return Invalid(path, " is not a regular file");
  }
  if (std::cmp_greater(status.length, max_size)) {
    return Invalid(path, ": larger than the limit of ",
                   FormatSize(static_cast<int64_t>(max_size)));
  }
  return fs->ReadAll(path, max_size);
}

absl::StatusOr<std::vector<PlannedSplit>> PlanFiles(FileSystems& file_systems,
                                                    const InputRequest& input,
                                                    const JobConf& conf) {
  ASSIGN_OR_RETURN(const SplitSizes sizes, SplitSizesFor(input, conf));
  ASSIGN_OR_RETURN(const bool recursive,
                   conf.GetBool(keys::kRecursiveInput, false));
  FindOptions options = {.recursive = recursive};
  absl::Status skipped;
  if (input.skip_missing_hosts) {
    options.skip_missing_host = [&](const absl::Status& why) {
      skipped.Update(why);
      input.warn(WarnOfSkippedHost(why));
    };
  }
  ASSIGN_OR_RETURN(const std::vector<InputFile> files,
                   ListInputFiles(file_systems, input.paths, options));
  if (files.empty()) RETURN_IF_ERROR(Annotate("no input is left", skipped));
  return PlanSplits(files, sizes);
}

absl::StatusOr<std::vector<PlannedSplit>> PlanManifest(
    FileSystems& file_systems, const InputRequest& input) {
  ASSIGN_OR_RETURN(const std::string text,
                   ReadFile(input.manifest, kMaxSplitFileBytes));
  return ParseManifest(
      file_systems, text, input.manifest,
      {input.will_be_read, input.skip_missing_hosts, input.warn});
}

// Split files that are over these limits could not be read back.
absl::Status CheckJobLimits(std::span<const PlannedSplit> splits,
                            size_t max_locations) {
  constexpr MetaInfoLimits kLimits;
  if (splits.size() > kLimits.max_splits) {
    return absl::ResourceExhaustedError(
        absl::StrCat(splits.size(), " splits are over the limit of ",
                     kLimits.max_splits, " a job"));
  }
  absl::flat_hash_set<absl::string_view> hosts;
  for (const PlannedSplit& split : splits) {
    for (size_t i = 0; i < split.hosts.size() && i < max_locations; ++i) {
      hosts.insert(split.hosts[i]);
    }
    if (hosts.size() > kLimits.max_hosts) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "over the limit of ", kLimits.max_hosts, " different hosts a job"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<SplitSizes> SplitSizesFor(const InputRequest& input,
                                         const JobConf& conf) {
  SplitSizes sizes = {input.split_size, input.split_size};
  if (input.split_size == 0) {
    ASSIGN_OR_RETURN(sizes.min,
                     conf.GetInt(keys::kMinSplitSize, 1, 0, INT64_MAX));
    ASSIGN_OR_RETURN(sizes.max,
                     conf.GetInt(keys::kMaxSplitSize, INT64_MAX, 0, INT64_MAX));
  }
  return sizes;
}

absl::StatusOr<std::vector<PlannedSplit>> PlanInput(FileSystems& file_systems,
                                                    const InputRequest& input,
                                                    const JobConf& conf) {
  ASSIGN_OR_RETURN(std::vector<PlannedSplit> splits,
                   input.manifest.empty() ? PlanFiles(file_systems, input, conf)
                                          : PlanManifest(file_systems, input));
  if (input.largest_first) SortLargestFirst(splits);
  return splits;
}

void DropIdentities(std::span<PlannedSplit> splits) {
  for (PlannedSplit& split : splits) {
    if (!Path(split.range.path).is_node()) split.range.copies.clear();
  }
}

absl::StatusOr<SplitFiles> EncodeSplits(std::span<const PlannedSplit> splits,
                                        const JobConf& conf) {
  ASSIGN_OR_RETURN(
      const int64_t max_locations,
      conf.GetInt(keys::kMaxSplitLocations, kDefaultMaxSplitLocations, 1));
  RETURN_IF_ERROR(CheckJobLimits(splits, max_locations));
  SplitWriter writer(max_locations);
  InputSplit record;
  for (const PlannedSplit& split : splits) {
    record.ranges = {split.range};
    writer.Add(record, split.range.length, split.hosts);
  }
  return std::move(writer).Finish();
}

absl::StatusOr<SplitFiles> ReadStagingDirectory(FileSystems& file_systems,
                                                const std::string& directory) {
  SplitFiles files;
  ASSIGN_OR_RETURN(files.meta_info,
                   Read(file_systems, JoinPath(directory, kMetaInfoFileName),
                        kMaxSplitFileBytes));
  ASSIGN_OR_RETURN(files.split,
                   Read(file_systems, JoinPath(directory, kSplitFileName),
                        kMaxSplitFileBytes));
  return files;
}

absl::Status ForEachSplit(
    const SplitFiles& files, const std::string& directory,
    absl::FunctionRef<void(const TaskSplitMetaInfo&,
                           const std::vector<std::string>& host_names,
                           const InputSplit&)>
        visit) {
  const std::string split_path = JoinPath(directory, kSplitFileName);
  ASSIGN_OR_RETURN(const JobSplitMetaInfo index,
                   Annotate(JoinPath(directory, kMetaInfoFileName),
                            ReadSplitMetaInfo(files.meta_info, split_path)));
  return Annotate(split_path,
                  ForEachInputSplit(files.split, index.splits,
                                    [&](const TaskSplitMetaInfo& meta,
                                        const InputSplit& split) {
                                      visit(meta, index.names->hosts, split);
                                    }));
}

absl::Status WriteStagingDirectory(FileSystems& file_systems,
                                   const std::string& directory,
                                   const SplitFiles& files) {
  ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(directory));
  const std::string meta_path = JoinPath(directory, kMetaInfoFileName);
  ASSIGN_OR_RETURN(const bool taken, fs->Exists(meta_path));
  if (taken) {
    return absl::AlreadyExistsError(absl::StrCat(
        meta_path, " already exists; remove it, or choose another directory"));
  }
  RETURN_IF_ERROR(fs->MakeDirectories(directory));
  RETURN_IF_ERROR(
      fs->WriteAll(JoinPath(directory, kSplitFileName), files.split));
  return fs->WriteAll(meta_path, files.meta_info);
}

absl::StatusOr<JobConf> ReadStagedConf(FileSystems& file_systems,
                                       const std::string& directory) {
  ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(directory));
  const std::string path = JoinPath(directory, kJobXmlFileName);
  ASSIGN_OR_RETURN(const bool exists, fs->Exists(path));
  if (!exists) return JobConf();
  return ReadJobXml(path, [&](const std::string& file) {
    return Read(file_systems, file, kMaxJobXmlBytes);
  });
}

}  // namespace jobtracker
