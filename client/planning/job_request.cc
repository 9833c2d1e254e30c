#include "client/planning/job_request.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/publisher.h"
#include "catalog/table_format.h"
#include "client/hadoop_conf.h"
#include "client/planning/command_keys.h"
#include "client/planning/deferred_input.h"
#include "client/planning/java_job.h"
#include "client/planning/job_key.h"
#include "client/planning/job_splits.h"
#include "client/planning/requirements.h"
#include "client/shipping.h"
#include "proto/runners.h"
#include "splitmeta/hadoop_keys.h"
#include "storage/disk/sequential_file.h"
#include "storage/existing_output.h"
#include "storage/file_system.h"

namespace jobtracker {
namespace {

constexpr size_t kDefaultNameBytes = 60;

// A command job takes only these keys from a job.xml. The others describe the
// Java job that the directory was staged for.
constexpr std::array kKeysFromJobXml = {
    keys::kJobName,           keys::kQueue,
    keys::kPriority,          keys::kMaxMapAttempts,
    keys::kTaskTimeout,       keys::kMaxFailedMapsPercent,
    keys::kSpeculateMaps,     keys::kMaxFailuresPerHost,
    keys::kMaxSplitLocations, keys::kMaxReduceAttempts,
    keys::kRecordDelimiter,   keys::kMaxRunningMaps,
    keys::kMaxRunningReduces};

absl::StatusOr<JobConf> MergeConf(const JobRequest& request,
                                  FileSystems& file_systems) {
  JobConf conf;
  if (!request.staging_dir.empty()) {
    ASSIGN_OR_RETURN(const JobConf staged,
                     ReadStagedConf(file_systems, request.staging_dir));
    for (const keys::Key key : kKeysFromJobXml) {
      RETURN_IF_ERROR(conf.Import(staged, key));
    }
    if (request.is_java()) conf = staged;
  }
  RETURN_IF_ERROR(ApplyDefinitions(request.definitions, conf));
  const auto set = [&conf](keys::Key key, const std::string& value) {
    if (!value.empty()) conf.Set(key, {value, "a flag"});
  };
  set(keys::kQueue, request.queue);
  set(keys::kPriority, request.priority);
  if (request.timeout) {
    set(keys::kTaskTimeout, absl::StrCat(request.timeout->count()));
  }
  if (request.reducers) set(keys::kReduces, absl::StrCat(*request.reducers));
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
           {keys::kMaxReduceAttempts, &v1::JobSpec::set_max_reduce_attempts, 1,
            1000},
           // For these two, Hadoop takes any number below 1 as no limit.
           {keys::kMaxRunningMaps, &v1::JobSpec::set_max_running_maps,
            INT32_MIN, INT32_MAX},
           {keys::kMaxRunningReduces, &v1::JobSpec::set_max_running_reduces,
            INT32_MIN, INT32_MAX},
           {keys::kMaxFailedMapsPercent,
            &v1::JobSpec::set_max_failed_maps_percent, 0, 100},
           {keys::kMaxFailuresPerHost, &v1::JobSpec::set_max_failures_per_host,
            1, INT32_MAX},
           {keys::kMaxSplitLocations, &v1::JobSpec::set_max_split_locations, 1,
            INT32_MAX}}) {
    ASSIGN_OR_RETURN(const int64_t value,
                     conf.GetInt(setting.key, 0, setting.min, setting.max));
    (spec.*setting.set)(std::max(static_cast<int32_t>(value), 0));
  }
  ASSIGN_OR_RETURN(const int64_t timeout,
                   conf.GetInt(keys::kTaskTimeout, -1, 0, int64_t{1} << 50));
  if (timeout >= 0) spec.set_task_timeout_ms(timeout);
  ASSIGN_OR_RETURN(const bool speculate,
                   conf.GetBool(keys::kSpeculateMaps, true));
  spec.set_speculate_maps(speculate);
  ASSIGN_OR_RETURN(const std::string share, conf.Get(keys::kSlowStart));
  if (share.empty()) return absl::OkStatus();
  double slow_start = 0;
  if (!absl::SimpleAtod(absl::StripSuffix(share, "f"), &slow_start) ||
      !(slow_start >= 0 && slow_start <= 1)) {
    return conf.Reject(keys::kSlowStart, "must be a number from 0 to 1");
  }
  spec.set_slow_start(slow_start);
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

  const bool may_reduce =
      request.is_java() || !request.command.reducer().empty();
  ASSIGN_OR_RETURN(
      const int64_t reduces,
      conf.GetInt(keys::kReduces, may_reduce ? 1 : 0, 0, kMaxReduces));
  if (reduces > 0 && !may_reduce) {
    return conf.Reject(keys::kReduces,
                       "needs --reducer; to only sort, use cat");
  }
  spec.set_reduce_count(static_cast<int32_t>(reduces));
  RETURN_IF_ERROR(ReadRequirements(request, conf, spec));
  return ReadLimits(conf, spec);
}

absl::Status AddProperties(const JobConf& conf, v1::JobSpec& spec) {
  for (const std::string& key : conf.Keys()) {
    ASSIGN_OR_RETURN((*spec.mutable_properties())[ToValidUtf8(key)],
                     conf.Get(key));
  }
  return absl::OkStatus();
}

absl::Status AddOutput(const JobRequest& request, PreparedJob& job) {
  const std::string& output = request.output;
  ASSIGN_OR_RETURN(FileSystem * fs, job.file_systems->For(output));
  RETURN_IF_ERROR(fs->CheckOutputIsAllowed(output));
  job.spec.set_output(fs->Qualify(output));
  if (request.overwrite) {
    job.spec.set_output_mode(v1::OUTPUT_MODE_OVERWRITE);
    return CheckMayOverwrite(*fs, job.spec.output()).status();
  }
  ASSIGN_OR_RETURN(const ExistingOutput existing,
                   FindExistingOutput(*fs, job.spec.output()));
  if (existing == ExistingOutput::kEmptyDirectory) {
    job.spec.set_output_mode(v1::OUTPUT_MODE_EMPTY_DIRECTORY);
  } else if (existing != ExistingOutput::kNothing) {
    return absl::AlreadyExistsError(absl::StrCat(
        "the output ", output, " already exists; ",
        existing == ExistingOutput::kJobsOutput ? "add --overwrite, " : "",
        "remove it, or choose another"));
  }
  return absl::OkStatus();
}

absl::Status AddInput(const JobRequest& request, const JobConf& conf,
                      const TrackerSource& tracker, PreparedJob& job) {
  if (!request.after.empty() && job.spec.command().total_order() &&
      job.spec.reduce_count() > 1) {
    return Invalid(
        "--total-order samples the input before the job is submitted, so it "
        "does not go with --after; `job wait` for the other jobs first, or use "
        "one reduce");
  }
  RETURN_IF_ERROR(CheckInputFlags(request, job));
  if (request.defers_input()) return DeferInput(request, job);
  return AddSplits(request, conf,
                   RacksFrom(std::bind_front(ListRacks, tracker)), job);
}

}  // namespace

absl::Status ReadPipedList(JobRequest& request) {
  const std::string& path = request.list_file();
  if (!IsPipe(path)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto pipe, OpenSequentialFile(path));
  ASSIGN_OR_RETURN(request.input.piped_text,
                   pipe->ReadRest(kMaxSplitFileBytes));
  return absl::OkStatus();
}

absl::StatusOr<PreparedJob> PrepareJob(const JobRequest& request,
                                       const TrackerSource& tracker) {
  JobConf definitions;
  RETURN_IF_ERROR(ApplyDefinitions(request.definitions, definitions));
  PreparedJob job = {.file_systems =
                         MakeClusterFileSystems(definitions, tracker)};
  ASSIGN_OR_RETURN(const JobConf conf, MergeConf(request, *job.file_systems));
  RETURN_IF_ERROR(ReadSettings(request, conf, job.spec));
  // A Java job ships its job.xml, with a thousand keys, so only -D goes here.
  RETURN_IF_ERROR(
      AddProperties(request.is_java() ? definitions : conf, job.spec));
  if (request.is_java()) TellJavaItsMemory(request, job.spec);
  job.spec.mutable_environment()->insert(request.environment.begin(),
                                         request.environment.end());
  job.spec.mutable_after()->Add(request.after.begin(), request.after.end());
  if (!request.output.empty()) RETURN_IF_ERROR(AddOutput(request, job));
  if (!request.is_java()) {
    *job.spec.mutable_command() = request.command;
    RETURN_IF_ERROR(ReadCommandKeys(conf, job.warning_sink(), job.spec));
    if (job.spec.reduce_count() > 0) job.spec.set_runner(kStreamingRunner);
  }
  if (!request.tables.output.empty()) {
    v1::TableOutput& table =
        *job.spec.mutable_command()->mutable_output_table();
    ASSIGN_OR_RETURN(table, PlanTableOutput(request.tables, *job.file_systems));
    job.spec.set_output(ScratchOf(table));
    job.spec.set_runner(kTableRunner);
  }
  for (const std::string& path : request.files) {
    ASSIGN_OR_RETURN(*job.spec.add_files(),
                     DescribeShippedFile(path, !request.key.empty()));
    job.shipped_paths.push_back(path);
  }
  if (!request.key.empty()) {
    job.spec.set_key(request.key);
    job.spec.set_request_digest(DigestOf(request));
  }
  RETURN_IF_ERROR(AddInput(request, conf, tracker, job));
  if (request.is_java()) {
    RETURN_IF_ERROR(AddJavaJob(request.staging_dir, conf, job));
    // Its tasks may need a token for that.
    job.file_systems->LoadSettingsFor(conf.Get(keys::kDefaultFs).value_or(""));
  }
  // Workers get the settings that any of the job's paths needed.
  for (const auto& [key, value] : job.file_systems->loaded_settings()) {
    (*job.spec.mutable_hdfs_settings())[ToValidUtf8(key)] = ToValidUtf8(value);
  }
  for (const std::string& issuer : job.file_systems->token_issuers()) {
    job.spec.add_token_issuers(ToValidUtf8(issuer));
  }
  return job;
}

std::unique_ptr<FileSystems> MakeClusterFileSystems(
    JobConf definitions, const TrackerSource& tracker) {
  if (!tracker) return MakeFileSystems(std::move(definitions), nullptr);
  const auto ask_tracker = [tracker]() -> absl::StatusOr<HdfsSettings> {
    ASSIGN_OR_RETURN(Connection * connection, tracker());
    ASSIGN_OR_RETURN(const auto answer,
                     connection->Call<v1::GetHdfsSettingsResponse>(
                         v1::GetHdfsSettingsRequest()));
    return HdfsSettings(answer.settings().begin(), answer.settings().end());
  };
  return MakeFileSystems(std::move(definitions), ask_tracker,
                         MakeUserNodeFileSystems(tracker));
}

absl::Status ApplyDefinitions(std::span<const std::string> definitions,
                              JobConf& conf) {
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
