// Turns a user's request into the spec and files that SubmitJob sends.

#ifndef CLIENT_PLANNING_JOB_REQUEST_H_
#define CLIENT_PLANNING_JOB_REQUEST_H_

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/node/node_file_systems.h"
#include "client/planning/input_request.h"
#include "client/planning/items.h"
#include "client/planning/staging.h"
#include "client/planning/tables.h"
#include "jobtracker/v1/job.pb.h"
#include "splitmeta/job_conf.h"

namespace jobtracker {

// Empty fields were not given.
struct JobRequest {
  // The input comes from exactly one of these five.
  InputRequest input;
  std::string staging_dir;
  std::optional<NumberRange> range;
  std::string each;
  TableRequest tables;

  // With no mapper, the job is the Java job in `staging_dir`.
  v1::CommandJob command;
  std::optional<int> reducers;
  std::string output;
  std::string name;
  std::string queue;
  std::string priority;
  int slots_per_map = 1;
  // The reduces' memory is the maps' unless it is given.
  v1::Requirements requirements;
  std::optional<Duration> timeout;
  bool pin = false;
  // The splits are only to be shown, as Hadoop would write them.
  bool dry_run = false;
  std::vector<std::string> files;
  std::vector<std::string> definitions;  // KEY=VALUE
  std::map<std::string, std::string> environment;
  bool overwrite = false;
  // The IDs of its predecessors.
  std::vector<std::string> after;
  std::string key;

  bool is_java() const { return command.mapper().empty(); }
  // The file that lists its input, if there is one.
  const std::string& list_file() const {
    return each.empty() ? input.manifest : each;
  }
  // Whether its input may be a predecessor's output, which a worker must plan.
  bool defers_input() const {
    return !after.empty() && staging_dir.empty() && !range && !input.piped_text;
  }
};

struct PreparedJob {
  WarningSink warning_sink() {
    return [this](std::string text) { warnings.push_back(std::move(text)); };
  }

  v1::JobSpec spec;
  SplitFiles splits;
  // The path of each of `spec.files` but the one that holds `table_input`.
  std::vector<std::string> shipped_paths;
  std::string table_input;
  std::shared_ptr<FileSystems> file_systems;
  // Whether a task could read any part of a split by itself.
  bool splits_can_be_cut = false;
  // For the user, about input or a key that will probably not do what they
  // expect.
  std::vector<std::string> warnings;
};

// If the request's list of input comes from a pipe, this reads it. Call it
// first for a job with predecessors or a key.
absl::Status ReadPipedList(JobRequest& request);

// Plans or reads the splits, unless the request defers its input, and makes
// every check that the tracker does not. `tracker` may be null, and is called
// only for a path in HDFS or on node://, or for the racks of hosts whose files
// are to be combined. Flags override -D, and -D overrides job.xml.
absl::StatusOr<PreparedJob> PrepareJob(const JobRequest& request,
                                       const TrackerSource& tracker = nullptr);

// A user's file systems, as the cluster knows them. `tracker` is as above.
std::unique_ptr<FileSystems> MakeClusterFileSystems(
    JobConf definitions, const TrackerSource& tracker);

// Sets each KEY=VALUE of -D in `conf`.
absl::Status ApplyDefinitions(std::span<const std::string> definitions,
                              JobConf& conf);

// Accepts upper and lower case, and `-` for `_`.
absl::StatusOr<v1::Priority> ParsePriority(absl::string_view text);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_JOB_REQUEST_H_
