#include "client/job_request.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "base/text.h"
#include "splitmeta/hadoop_keys.h"
#include "splitmeta/job_files.h"
#include "storage/file_system.h"

namespace jobtracker {
namespace {

constexpr size_t kDefaultNameBytes = 60;

// A command job takes only these from a job.xml, which describes another job.
constexpr std::array kKeysFromJobXml = {
    keys::kJobName,          keys::kQueue,
    keys::kPriority,         keys::kMaxMapAttempts,
    keys::kTaskTimeout,      keys::kMaxFailedMapsPercent,
    keys::kSpeculateMaps,    keys::kMaxFailuresPerHost,
    keys::kMaxSplitLocations};

absl::StatusOr<JobConf> GatherConf(const JobRequest& request) {
  JobConf conf;
  if (!request.staging_dir.empty()) {
    ASSIGN_OR_RETURN(const JobConf staged, ReadStagedConf(request.staging_dir));
    for (const keys::Key key : kKeysFromJobXml) {
      RETURN_IF_ERROR(conf.Import(staged, key));
    }
  }
  RETURN_IF_ERROR(Define(request.definitions, conf));
  const auto set = [&conf](keys::Key key, const std::string& value) {
    if (!value.empty()) conf.Set(key, {value, "a flag"});
  };
  set(keys::kQueue, request.queue);
  set(keys::kPriority, request.priority);
  return conf;
}

absl::Status ReadLimits(const JobConf& conf, v1::JobSpec& spec) {
  struct Setting {
    keys::Key key;
    void (v1::JobSpec::*set)(int32_t);
    int min;
    int max;
  };
  for (const Setting& setting : std::initializer_list<Setting>{
           {keys::kMaxMapAttempts, &v1::JobSpec::set_max_map_attempts, 1, 1000},
           {keys::kMaxFailedMapsPercent,
            &v1::JobSpec::set_max_failed_maps_percent, 0, 100},
           {keys::kMaxFailuresPerHost, &v1::JobSpec::set_max_failures_per_host,
            1, INT32_MAX},
           {keys::kMaxSplitLocations, &v1::JobSpec::set_max_split_locations, 1,
            INT32_MAX}}) {
    ASSIGN_OR_RETURN(const int64_t value,
                     conf.GetInt(setting.key, 0, setting.min, setting.max));
    (spec.*setting.set)(static_cast<int32_t>(value));
  }
  ASSIGN_OR_RETURN(const int64_t timeout,
                   conf.GetInt(keys::kTaskTimeout, -1, 0, int64_t{1} << 50));
  if (timeout >= 0) spec.set_task_timeout_ms(timeout);
  ASSIGN_OR_RETURN(const bool speculate,
                   conf.GetBool(keys::kSpeculateMaps, true));
  spec.set_speculate_maps(speculate);
  return absl::OkStatus();
}

absl::Status ReadSettings(const JobRequest& request, const JobConf& conf,
                          v1::JobSpec& spec) {
  ASSIGN_OR_RETURN(const std::string name,
                   conf.Get(keys::kJobName, request.command.mapper().substr(
                                                0, kDefaultNameBytes)));
  spec.set_name(ToValidUtf8(request.name.empty() ? name : request.name));
  ASSIGN_OR_RETURN(const std::string queue, conf.Get(keys::kQueue));
  spec.set_queue(ToValidUtf8(absl::StripAsciiWhitespace(queue)));
  ASSIGN_OR_RETURN(const std::string level,
                   conf.Get(keys::kPriority, "normal"));
  const absl::StatusOr<v1::Priority> priority = ParsePriority(level);
  if (!priority.ok()) {
    return conf.Reject(keys::kPriority, priority.status().message());
  }
  spec.set_priority(*priority);
  spec.set_slots_per_map(request.slots_per_map);

  ASSIGN_OR_RETURN(const int64_t reduces, conf.GetInt(keys::kReduces, 0));
  if (reduces > 0) {
    return conf.Reject(keys::kReduces, "must be 0: jobs are map-only");
  }
  RETURN_IF_ERROR(conf.GetBool(keys::kNonZeroExitFails, true).status());
  for (const std::string& key : conf.Keys()) {
    ASSIGN_OR_RETURN((*spec.mutable_properties())[ToValidUtf8(key)],
                     conf.Get(key));
  }
  return ReadLimits(conf, spec);
}

absl::StatusOr<std::string> CheckOutput(const std::string& output) {
  ASSIGN_OR_RETURN(FileSystem * fs, FileSystemFor(output));
  ASSIGN_OR_RETURN(const bool exists, fs->Exists(output));
  if (!exists) return fs->Qualify(output);
  return absl::AlreadyExistsError(absl::StrCat(
      "the output ", output, " already exists; remove it, or choose another"));
}

absl::Status AddShippedFile(const std::string& path, PreparedJob& job) {
  ASSIGN_OR_RETURN(const FileStatus status, LocalFileSystem().Stat(path));
  if (status.kind != FileStatus::Kind::kFile) {
    return Invalid(path, " is not a regular file, so it cannot be shipped");
  }
  const std::string name = std::filesystem::path(path).filename();
  if (ToValidUtf8(name) != name)
    return Invalid(path, ": its name is not UTF-8");
  RETURN_IF_ERROR(CheckShippedName(name));
  job.spec.add_files()->set_name(name);
  job.shipped_paths.push_back(path);
  return absl::OkStatus();
}

// Hadoop reads these as text, and so do we.
bool LooksPacked(absl::string_view path) {
  return std::ranges::any_of(std::array{".xz", ".tgz", ".zip", ".lzo", ".7z",
                                        ".parquet", ".orc", ".avro"},
                             [path](const char* suffix) {
                               return absl::EndsWithIgnoreCase(path, suffix);
                             });
}

absl::Status GatherSplits(const JobRequest& request, const JobConf& conf,
                          PreparedJob& job) {
  InputRequest input = request.input;
  input.will_be_read =
      request.command.stdin_mode() == v1::CommandJob::STDIN_LINES;
  ASSIGN_OR_RETURN(job.splits, request.staging_dir.empty()
                                   ? PlanInput(input, conf)
                                   : ReadStagingDirectory(request.staging_dir));
  // The tracker does not look into job.split, and a task would find a fault
  // late.
  return ForEachSplit(
      job.splits, request.staging_dir,
      [&](const auto&, const auto&, const InputSplit& split) {
        for (const FileRange& range : split.ranges) {
          if (!input.will_be_read || !job.warning.empty() ||
              !LooksPacked(range.path))
            continue;
          job.warning =
              range.path +
              " is read as lines of text, which it probably is not; with "
              "--stdin none the command can open it itself";
        }
      });
}

}  // namespace

absl::StatusOr<PreparedJob> PrepareJob(const JobRequest& request) {
  PreparedJob job;
  *job.spec.mutable_command() = request.command;
  ASSIGN_OR_RETURN(const JobConf conf, GatherConf(request));
  RETURN_IF_ERROR(ReadSettings(request, conf, job.spec));
  if (!request.output.empty()) {
    ASSIGN_OR_RETURN(*job.spec.mutable_output(), CheckOutput(request.output));
  }
  for (const std::string& path : request.files) {
    RETURN_IF_ERROR(AddShippedFile(path, job));
  }
  RETURN_IF_ERROR(GatherSplits(request, conf, job));
  return job;
}

absl::Status Define(std::span<const std::string> definitions, JobConf& conf) {
  for (const std::string& definition : definitions) {
    const size_t equals = definition.find('=');
    if (equals == 0 || equals == std::string::npos) {
      return Invalid("'", definition, "' is not KEY=VALUE");
    }
    conf.Set(definition.substr(0, equals),
             {definition.substr(equals + 1), "-D"});
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Priority> ParsePriority(absl::string_view text) {
  const std::string name = absl::StrReplaceAll(
      absl::AsciiStrToUpper(absl::StripAsciiWhitespace(text)), {{"-", "_"}});
  if (name == "DEFAULT") return v1::PRIORITY_NORMAL;
  v1::Priority priority = v1::PRIORITY_UNSPECIFIED;
  v1::Priority_Parse("PRIORITY_" + name, &priority);
  if (priority != v1::PRIORITY_UNSPECIFIED) return priority;
  return Invalid("must be VERY_HIGH, HIGH, NORMAL, LOW or VERY_LOW, not '",
                 text, "'");
}

}  // namespace jobtracker
