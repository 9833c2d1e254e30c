#include "client/planning/job_splits.h"

#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "catalog/table_format.h"
#include "client/planning/input_files.h"
#include "client/planning/node_job.h"
#include "proto/runners.h"

namespace jobtracker {
namespace {

bool WorkersReadInput(const JobRequest& request) {
  return !request.is_java() &&
         request.command.stdin_mode() == v1::CommandJob::STDIN_LINES;
}

class SplitAdder {
 public:
  SplitAdder(const JobRequest& request, const JobConf& conf, PreparedJob& job)
      : request_(request), conf_(conf), job_(job) {}

  absl::Status Run() {
    if (!request_.tables.input.empty()) {
      RETURN_IF_ERROR(AddTableSplits());
    } else {
      RETURN_IF_ERROR(request_.staging_dir.empty() ? AddPlannedSplits()
                                                   : AddStagedSplits());
    }
    if (request_.pin && !without_hosts_.empty()) {
      return Invalid("--pin needs input that has hosts, and ", without_hosts_,
                     " has none; use node://, HDFS or a manifest's \"hosts\"");
    }
    job_.spec.set_pin_maps(request_.pin);
    node_job_.AddTo(job_.spec);
    return absl::OkStatus();
  }

 private:
  absl::Status AddTableSplits() {
    ASSIGN_OR_RETURN(const SplitSizes sizes,
                     SplitSizesFor(request_.input, conf_));
    ASSIGN_OR_RETURN(TablePlan plan, PlanTableInput(request_.tables,
                                                    *job_.file_systems, sizes));
    job_.table_input = plan.input.SerializeAsString();
    job_.spec.add_files()->set_name(kTableInputFile);
    job_.spec.mutable_command()->set_reads_table(true);
    job_.spec.set_runner(kTableRunner);
    return Encode(plan.splits);
  }

  absl::Status AddPlannedSplits() {
    InputRequest input = request_.input;
    input.will_be_read = WorkersReadInput(request_);
    input.warn = [this](std::string text) {
      job_.warnings.push_back(std::move(text));
    };
    ASSIGN_OR_RETURN(std::vector<PlannedSplit> splits,
                     PlanInput(*job_.file_systems, input, conf_));
    if (!input.will_be_read && input.manifest.empty() &&
        input.split_size == 0) {
      WarnOfCutFile(splits);
    }
    return Encode(splits);
  }

  // A command that opens its file itself may not know that it was cut.
  void WarnOfCutFile(const std::vector<PlannedSplit>& splits) {
    for (const auto& [range, hosts] : splits) {
      if (range.start == 0 || !Path(range.path).is_node()) continue;
      job_.warnings.push_back(
          range.path +
          " is cut into several splits, and the command runs for each; if it "
          "reads the whole file, give a larger --split-size");
      return;
    }
  }

  absl::Status AddStagedSplits() {
    ASSIGN_OR_RETURN(job_.splits, ReadStagingDirectory(*job_.file_systems,
                                                       request_.staging_dir));
    // Another program wrote these files, and the tracker never decodes
    // job.split. Without this check, damage would show only when a task fails.
    return ForEachSplit(
        job_.splits, request_.staging_dir,
        [this](const TaskSplitMetaInfo& meta, const auto&,
               const InputSplit& split) {
          if (meta.locations.empty() && meta.input_data_length > 0) {
            without_hosts_ = Describe(split);
          }
          for (const FileRange& range : split.ranges) NoteInput(range.path);
        });
  }

  absl::Status Encode(std::vector<PlannedSplit>& splits) {
    for (const auto& [range, hosts] : splits) {
      // An empty file in HDFS has no blocks, and so no hosts.
      if (hosts.empty() && range.length > 0) without_hosts_ = range.path;
      NoteInput(range.path);
    }
    if (request_.dry_run) DropIdentities(splits);
    ASSIGN_OR_RETURN(job_.splits, EncodeSplits(splits, conf_));
    return absl::OkStatus();
  }

  // For a file that workers will read as lines, this also makes sure that the
  // job carries the settings for its file system, and warns if it is probably
  // not text.
  void NoteInput(const std::string& path) {
    node_job_.AddInput(path);
    if (!WorkersReadInput(request_)) return;
    job_.file_systems->LoadSettingsFor(path);
    if (LooksBinary(path) && !std::exchange(has_warned_of_binary_, true)) {
      job_.warnings.push_back(
          path +
          " is read as lines of text, which it probably is not; with "
          "--stdin none the command can open it itself");
    }
  }

  const JobRequest& request_;
  const JobConf& conf_;
  PreparedJob& job_;
  NodeJob node_job_;
  // Names a split that has no hosts, if there is one.
  std::string without_hosts_;
  bool has_warned_of_binary_ = false;
};

}  // namespace

absl::Status AddSplits(const JobRequest& request, const JobConf& conf,
                       PreparedJob& job) {
  return SplitAdder(request, conf, job).Run();
}

}  // namespace jobtracker
