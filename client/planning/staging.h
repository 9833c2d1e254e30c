// A job's two split files: encoded from its plan, or read from a staging
// directory.

#ifndef CLIENT_PLANNING_STAGING_H_
#define CLIENT_PLANNING_STAGING_H_

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "splitmeta/job_conf.h"
#include "splitmeta/split_planner.h"
#include "splitmeta/split_writer.h"
#include "storage/file_systems.h"

namespace jobtracker {

inline constexpr size_t kMaxSplitFileBytes = size_t{16} << 30;

// Leaves what Hadoop's own planning would give. Splits of node:// stay as they
// are, since Hadoop cannot read them anyway.
void DropIdentities(std::span<PlannedSplit> splits);

// Makes job.split and job.splitmetainfo. Fails if there are more splits, or
// more different hosts, than a job may have.
absl::StatusOr<SplitFiles> EncodeSplits(std::span<const PlannedSplit> splits,
                                        const JobConf& conf);

// Errors name the file and the cause.
absl::StatusOr<SplitFiles> ReadStagingDirectory(FileSystems& file_systems,
                                                const std::string& directory);

// Checks and decodes every split. `directory` is only used in error messages.
absl::Status ForEachSplit(
    const SplitFiles& files, const std::string& directory,
    absl::FunctionRef<void(const TaskSplitMetaInfo&,
                           const std::vector<std::string>& host_names,
                           const InputSplit&)>
        visit);

// Fails if the directory already holds split files.
absl::Status WriteStagingDirectory(FileSystems& file_systems,
                                   const std::string& directory,
                                   const SplitFiles& files);

// Empty if the directory has no job.xml.
absl::StatusOr<JobConf> ReadStagedConf(FileSystems& file_systems,
                                       const std::string& directory);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_STAGING_H_
