#include "worker/command/streaming_environment.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "splitmeta/hadoop_keys.h"

namespace jobtracker {
namespace {

class Variables {
 public:
  void Assign(absl::string_view assignment) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(assignment, absl::MaxSplits('=', 1));
    values_[parts.first] = parts.second;
  }

  void SetKey(keys::Key key, const absl::AlphaNum& value) {
    for (const keys::Key spelling : {key, keys::OldSpelling(key)}) {
      std::string name(spelling);
      std::ranges::replace_if(
          name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
      values_[name] = std::string(value.Piece());
    }
  }

  std::string& operator[](const std::string& name) { return values_[name]; }

  Environment Finish() && { return std::move(values_); }

 private:
  Environment values_;
};

void SetJobKeys(const v1::JobSpec& job, Variables& variables) {
  // Sorted, because two keys can give the same variable name, and a protobuf
  // map's order is arbitrary.
  const std::map<std::string, std::string> properties(job.properties().begin(),
                                                      job.properties().end());
  for (const auto& [key, value] : properties) variables.SetKey(key, value);
  variables.SetKey(keys::kJobName, job.name());
  variables.SetKey(keys::kUser, job.user());
  variables.SetKey(keys::kQueue, job.queue().empty() ? "default" : job.queue());
  variables.SetKey(keys::kMaps, job.map_count());
  variables.SetKey(keys::kReduces, job.reduce_count());
  if (!job.output().empty()) variables.SetKey(keys::kOutputDir, job.output());
  if (const auto added = properties.find(std::string(keys::kAddEnvironment));
      added != properties.end()) {
    for (const absl::string_view assignment :
         absl::StrSplit(added->second, ' ', absl::SkipEmpty())) {
      variables.Assign(assignment);
    }
  }
  for (const auto& [name, value] : job.environment()) variables[name] = value;
}

}  // namespace

Environment JobVariables(const attempt_process::Order::Job& job) {
  Variables variables;
  for (const auto& inherited : job.environment()) {
    variables[inherited.name()] = inherited.value();
  }
  SetJobKeys(job.spec(), variables);
  variables["jobtracker_host"] = job.host();
  std::string& path = variables["PATH"];
  if (path.empty()) path = "/usr/local/bin:/usr/bin:/bin";
  return std::move(variables).Finish();
}

Environment TaskVariables(const TaskContext& attempt, const InputSplit& split,
                          const std::string& output_directory) {
  Variables variables;
  const TaskId& task = attempt.id.task;
  variables.SetKey(keys::kJobId, ToString(task.job));
  variables.SetKey(keys::kTaskId, ToString(task));
  variables.SetKey(keys::kAttemptId, ToString(attempt.id));
  variables.SetKey(keys::kPartition, task.index);
  variables.SetKey(keys::kIsMap,
                   task.type == TaskType::kMap ? "true" : "false");
  if (!output_directory.empty()) {
    variables.SetKey(keys::kTaskOutputDir, output_directory);
  }
  if (split.kind() == SplitKind::kItem) {
    variables["jobtracker_item"] = split.item;
  }
  if (!split.ranges.empty() && !attempt.spec().command().combines_files()) {
    const FileRange& first = split.ranges.front();
    variables.SetKey(keys::kInputFile, first.path);
    variables.SetKey(keys::kInputStart, first.start);
    variables.SetKey(keys::kInputLength, first.length);
    if (const Path path(first.path); path.is_node()) {
      variables["jobtracker_input_host"] = std::string(path.authority());
      variables["jobtracker_input_path"] = std::string(path.path());
    }
  }
  const std::string& directory = attempt.order.directory();
  variables["PWD"] = directory;
  // As in Streaming, a shipped program runs by its bare name.
  variables["PATH"] =
      absl::StrCat(attempt.job.variables().at("PATH"), ":", directory);
  for (const auto& variable : attempt.order.unit_variables()) {
    variables[variable.name()] = variable.value();
  }
  return std::move(variables).Finish();
}

}  // namespace jobtracker
