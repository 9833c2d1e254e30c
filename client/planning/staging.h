// A job's two split files: planned from its input, or read from a staging
// directory.

#ifndef CLIENT_PLANNING_STAGING_H_
#define CLIENT_PLANNING_STAGING_H_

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

// Either `paths` or `manifest`.
struct InputRequest {
  std::vector<std::string> paths;
  int64_t split_size = 0;  // Zero leaves it to the keys and the block size.
  std::string manifest;
  bool largest_first = false;
  bool will_be_read = true;
};

// The first and the last step of PlanInput.
absl::StatusOr<SplitSizes> SplitSizesFor(const InputRequest& input,
                                         const JobConf& conf);
absl::StatusOr<SplitFiles> EncodeSplits(std::span<const PlannedSplit> splits,
                                        const JobConf& conf);

absl::StatusOr<SplitFiles> PlanInput(FileSystems& file_systems,
                                     const InputRequest& input,
                                     const JobConf& conf);

// Errors name the file and the cause.
absl::StatusOr<SplitFiles> ReadStagingDirectory(FileSystems& file_systems,
                                                const std::string& directory);

// Decodes every split. `directory` is for errors.
absl::Status ForEachSplit(
    const SplitFiles& files, const std::string& directory,
    absl::FunctionRef<void(const TaskSplitMetaInfo&,
                           const std::vector<std::string>& host_names,
                           const InputSplit&)>
        visit);

// Refuses to replace split files that are there.
absl::Status WriteStagingDirectory(FileSystems& file_systems,
                                   const std::string& directory,
                                   const SplitFiles& files);

// Empty if the directory has no job.xml.
absl::StatusOr<JobConf> ReadStagedConf(FileSystems& file_systems,
                                       const std::string& directory);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_STAGING_H_
