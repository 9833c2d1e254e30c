// A job's two split files: planned from its input, or read from a staging
// directory.

#ifndef CLIENT_PLANNING_STAGING_H_
#define CLIENT_PLANNING_STAGING_H_

#include <functional>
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
  int64_t split_size = 0;  // If zero, Hadoop's keys and the block size decide.
  std::string manifest;
  bool largest_first = false;
  // False if tasks do not get the input on standard input, as with --stdin none
  // or a Java job. The files then need not be readable from here.
  bool will_be_read = true;
  // Whether to go on without the node:// hosts that do not answer.
  bool skip_missing_hosts = false;
  // Is told of input that is left out, or will probably not be read as meant.
  std::function<void(std::string)> warn = [](const std::string&) {};
};

// From --split-size, or else from Hadoop's keys.
absl::StatusOr<SplitSizes> SplitSizesFor(const InputRequest& input,
                                         const JobConf& conf);

// Lists the input's files and cuts them into splits, or reads its manifest.
absl::StatusOr<std::vector<PlannedSplit>> PlanInput(FileSystems& file_systems,
                                                    const InputRequest& input,
                                                    const JobConf& conf);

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
