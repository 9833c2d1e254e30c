#include "cli/commands/splits_commands.h"

#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/json.h"
#include "base/status.h"
#include "base/text.h"
#include "cli/terminal/output.h"
#include "client/hadoop_conf.h"
#include "client/planning/input_plan.h"
#include "client/planning/job_request.h"
#include "client/planning/racks.h"

namespace jobtracker::cli {
namespace {

void AddRange(const FileRange& range, Json& json) {
  json["path"] = range.path;
  json["start"] = range.start;
  json["length"] = range.length;
}

Json SplitAsJson(const TaskSplitMetaInfo& meta,
                 const std::vector<std::string>& hosts, const InputSplit& split,
                 bool decode_all) {
  // An initializer list would be much slower, and there may be millions.
  Json json;
  json["start_offset"] = meta.split_index.start_offset;
  json["input_data_length"] = meta.input_data_length;
  json["locations"] = hosts;
  const bool is_plain = split.kind() == SplitKind::kFile && !split.tag;
  if (is_plain || decode_all) json["class"] = split.class_name;
  if (is_plain) AddRange(split.ranges.front(), json);
  if (is_plain || !decode_all) return json;

  if (split.kind() == SplitKind::kItem) json["item"] = split.item;
  if (split.tag) {
    json["tag"] = {{"input_format", split.tag->input_format},
                   {"mapper", split.tag->mapper}};
  }
  for (const FileRange& range : split.ranges) {
    AddRange(range, json["ranges"].emplace_back());
  }
  return json;
}

}  // namespace

absl::Status PrintSplits(const SplitFiles& files,
                         const ShowSplitsFlags& flags) {
  // Check first, so that nothing is printed of damaged files.
  RETURN_IF_ERROR(ForEachSplit(files, flags.directory, [](auto&&...) {}));
  JsonListPrinter json("splits");
  Table table;
  table.AddRow("SPLIT", "IN JOB.SPLIT", "LENGTH", "HOSTS", "INPUT");
  int64_t number = 0;
  RETURN_IF_ERROR(ForEachSplit(
      files, flags.directory,
      [&](const TaskSplitMetaInfo& meta, const std::vector<std::string>& names,
          const InputSplit& split) {
        std::vector<std::string> hosts;
        for (const LocationIndex location : meta.locations) {
          hosts.push_back(names[location]);
        }
        if (flags.json) {
          json.Add(ToText(SplitAsJson(meta, hosts, split, flags.decode_all)));
          return;
        }
        table.AddRow(
            number++, meta.split_index.start_offset, meta.input_data_length,
            hosts.empty() ? "-" : absl::StrJoin(hosts, ","), Describe(split));
      }));
  flags.json ? json.Finish() : table.Print();
  return absl::OkStatus();
}

absl::Status ShowSplits(const ShowSplitsFlags& flags) {
  ASSIGN_OR_RETURN(
      const SplitFiles files,
      ReadStagingDirectory(*MakeFileSystems({}, nullptr), flags.directory));
  return PrintSplits(files, flags);
}

absl::Status PlanSplitsInto(const PlanSplitsFlags& flags) {
  JobConf conf;
  RETURN_IF_ERROR(ApplyDefinitions(flags.definitions, conf));
  const TrackerSource tracker = ConnectWhenNeeded(flags.connection);
  const std::unique_ptr<FileSystems> file_systems =
      MakeFileSystems(conf, nullptr, MakeUserNodeFileSystems(tracker));
  SplitFiles files;
  int64_t count = 0;
  if (flags.staging_dir.empty()) {
    InputRequest input = flags.input;
    input.warn = PrintWarning;
    input.combine.rack_of = RacksFrom(std::bind_front(ListRacks, tracker));
    ASSIGN_OR_RETURN(std::vector<PlannedSplit> splits,
                     PlanInput(*file_systems, input, conf));
    DropIdentities(splits);
    ASSIGN_OR_RETURN(files, EncodeSplits(splits, conf));
    count = std::ssize(splits);
  } else {
    ASSIGN_OR_RETURN(files,
                     ReadStagingDirectory(*file_systems, flags.staging_dir));
    RETURN_IF_ERROR(ForEachSplit(files, flags.staging_dir,
                                 [&count](auto&&...) { ++count; }));
  }
  RETURN_IF_ERROR(WriteStagingDirectory(*file_systems, flags.out, files));
  if (flags.json) {
    return PrintSplits(files, {.directory = flags.out, .json = true});
  }
  PrintToStderr(
      absl::StrCat("wrote ", Plural(count, "split"), " to ", flags.out));
  return absl::OkStatus();
}

}  // namespace jobtracker::cli
