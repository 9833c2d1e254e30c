#include "client/planning/staging.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "base/status.h"
#include "base/text.h"
#include "splitmeta/hadoop_keys.h"
#include "splitmeta/job_xml.h"
#include "splitmeta/split_planner.h"
#include "storage/file_system.h"

namespace jobtracker {
namespace {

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
  // Into a buffer of the right size, since growing one copies all that it has.
  ASSIGN_OR_RETURN(const auto file, fs->Open(path, 0));
  ASSIGN_OR_RETURN(std::string bytes, file->ReadUpTo(status.length + 1));
  if (std::ssize(bytes) == status.length) return bytes;
  return Invalid(path, " changed while it was being read");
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

void DropIdentities(std::span<PlannedSplit> splits) {
  const auto drop = [](FileRange& range) {
    if (!Path(range.path).is_node()) range.copies.clear();
  };
  for (PlannedSplit& split : splits) {
    drop(split.range);
    std::ranges::for_each(split.more_ranges, drop);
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
    record.class_name = std::string(
        split.more_ranges.empty() ? kFileSplitClass : kCombineFileSplitClass);
    record.ranges = split.ranges();
    writer.Add(record, split.length(), split.hosts);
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
