#include "server/store/job_spec.h"

#include <algorithm>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "base/limits.h"
#include "base/secrets.h"
#include "base/status.h"
#include "base/text.h"
#include "base/variables.h"
#include "server/store/job_needs.h"
#include "splitmeta/input_split.h"
#include "splitmeta/job_files.h"
#include "splitmeta/split_writer.h"
#include "storage/path.h"

namespace jobtracker {
namespace {

constexpr int kMaxSplitLocations = 512;

absl::Status CheckRange(absl::string_view what, int64_t value, int64_t max) {
  if (value < 0) return Invalid(what, " cannot be negative");
  if (value <= max) return absl::OkStatus();
  return Invalid(what, " is ", value, ", over the limit of ", max);
}

template <typename T>
void SetIfGiven(T& setting, const T& value) {
  if (value != T()) setting = value;
}

// A digest of what decides how long the job's maps take for each byte. It is
// stored, so it must stay the same from one release to the next. The user is
// part of it, so that no one can mislead the model about another's jobs.
std::string ProgramOf(const v1::JobSpec& spec) {
  const v1::CommandJob& command = spec.command();
  const std::string& code =
      spec.program().empty() ? command.mapper() : spec.program();
  if (code.empty()) return "";
  const std::string identity =
      absl::StrJoin(std::tuple(spec.user(), spec.runner(),
                               static_cast<int>(command.stdin_mode()),
                               spec.reduce_count() > 0, code),
                    "\n");
  return absl::BytesToHexString(Sha256(identity).substr(0, 16));
}

void ReadRequirements(const v1::Requirements& asked, JobSettings& settings) {
  settings.per_map = {asked.map_memory_bytes(),
                      {asked.map_units().begin(), asked.map_units().end()}};
  settings.reduce_memory = asked.reduce_memory_bytes();
  settings.max_memory = asked.max_memory_bytes();
  settings.labels = {asked.labels().begin(), asked.labels().end()};
  settings.needs_enforcement = asked.ByteSizeLong() > 0;
}

std::vector<std::string> FirstShippedNames(const v1::JobSpec& spec) {
  constexpr int kMost = 5;
  if (!spec.has_command()) return {};
  // A table's plan is the last file.
  const int count = spec.files_size() - (spec.command().reads_table() ? 1 : 0);
  std::vector<std::string> names;
  for (int i = 0; i < std::min(count, kMost); ++i) {
    names.push_back(spec.files(i).name());
  }
  return names;
}

JobSettings SettingsOf(const v1::JobSpec& spec) {
  JobSettings settings = {
      .name = spec.name(),
      .max_failed_maps_percent = spec.max_failed_maps_percent(),
      .speculate_maps = !spec.has_speculate_maps() || spec.speculate_maps(),
      .has_output = !spec.output().empty() || spec.own_committer(),
      .user = spec.user(),
      .reduces = spec.reduce_count(),
      .own_committer = spec.own_committer(),
      .uuid = spec.uuid(),
      .pin_maps = spec.pin_maps(),
      .node_input_directories = {spec.node_input_directories().begin(),
                                 spec.node_input_directories().end()},
      .program = ProgramOf(spec),
      .max_running_maps = spec.max_running_maps(),
      .max_running_reduces = spec.max_running_reduces(),
      .capabilities = CapabilitiesNeededBy(spec),
      .has_deferred_input = spec.has_deferred_input(),
      .key = spec.key(),
      .warnings = {spec.warnings().begin(), spec.warnings().end()}};
  for (const std::string& id : spec.after()) {
    settings.predecessors.push_back(ParseJobId(id).value_or(JobId()));
  }
  settings.files = FirstShippedNames(spec);
  // A table's is only a scratch directory.
  if (!spec.command().has_output_table()) settings.output = spec.output();
  if (const Path output(spec.output()); output.is_node()) {
    settings.output_host = std::string(output.authority());
    settings.output_path = std::string(output.path());
  }
  ReadRequirements(spec.requirements(), settings);
  SetIfGiven(settings.queue, spec.queue());
  SetIfGiven(settings.runner, spec.runner());
  SetIfGiven(settings.priority, static_cast<Priority>(spec.priority()));
  SetIfGiven(settings.slots_per_map, spec.slots_per_map());
  SetIfGiven(settings.max_map_attempts, spec.max_map_attempts());
  SetIfGiven(settings.max_failures_per_host, spec.max_failures_per_host());
  SetIfGiven(settings.max_reduce_attempts, spec.max_reduce_attempts());
  if (spec.has_slow_start()) settings.slow_start = spec.slow_start();
  if (spec.has_task_timeout_ms()) {
    settings.task_timeout = Duration(spec.task_timeout_ms());
  }
  return settings;
}

absl::Status CheckNodePaths(const v1::JobSpec& spec) {
  size_t bytes = 0;
  for (const std::string& directory : spec.node_input_directories()) {
    bytes += directory.size();
    if (!IsCleanPath(directory) || bytes > kMaxNodeInputDirectoryBytes) {
      return Invalid(
          "the node:// input's directories must be clean, absolute paths, of ",
          kMaxNodeInputDirectoryBytes, " bytes at most");
    }
  }
  const Path output(spec.output());
  if (output.is_node() && (!Topology::IsHostName(output.authority()) ||
                           !IsCleanPath(output.path()))) {
    return Invalid("a node:// output needs a host and a clean, absolute path");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckJobSpec(const v1::JobSpec& spec) {
  struct Bound {
    absl::string_view what;
    int64_t value;
    int64_t max;
  };
  const v1::Requirements& asked = spec.requirements();
  for (const Bound& bound : std::initializer_list<Bound>{
           {"the job's name in bytes", std::ssize(spec.name()), 4096},
           {"the job's key in bytes", std::ssize(spec.key()), 1024},
           {"the output's path in bytes", std::ssize(spec.output()), 16 << 10},
           {"the number of jobs to wait for", spec.after_size(), 1000},
           {"the queue's name in bytes", std::ssize(spec.queue()), 255},
           {"the runner's name in bytes", std::ssize(spec.runner()), 255},
           {"the size of the job's command and properties in bytes",
            static_cast<int64_t>(spec.ByteSizeLong()), 1 << 20},
           {"the priority", spec.priority(), v1::Priority_MAX},
           {"the number of slots per map", spec.slots_per_map(), kMaxSlots},
           {"the number of attempts per map", spec.max_map_attempts(),
            kAttemptsPerEpoch},
           {"the number of reduces", spec.reduce_count(), kMaxReduces},
           {"the number of attempts per reduce", spec.max_reduce_attempts(),
            kAttemptsPerEpoch},
           {"the limit on running maps", spec.max_running_maps(), INT32_MAX},
           {"the limit on running reduces", spec.max_running_reduces(),
            INT32_MAX},
           {"the percentage of maps that may fail",
            spec.max_failed_maps_percent(), 100},
           {"the number of failures per host", spec.max_failures_per_host(),
            INT32_MAX},
           {"the task timeout in milliseconds", spec.task_timeout_ms(),
            int64_t{1} << 50},
           {"the number of hosts per split", spec.max_split_locations(),
            INT32_MAX},
           {"a map's memory in bytes", asked.map_memory_bytes(),
            kMaxMemoryBytes},
           {"a reduce's memory in bytes", asked.reduce_memory_bytes(),
            kMaxMemoryBytes},
           {"the most memory in bytes", asked.max_memory_bytes(),
            kMaxMemoryBytes},
           {"an attempt's time in milliseconds", asked.max_time_ms(),
            int64_t{1} << 50},
           {"the number of shipped files", spec.files_size(), 1000}}) {
    RETURN_IF_ERROR(CheckRange(bound.what, bound.value, bound.max));
  }
  if (!(spec.slow_start() >= 0 && spec.slow_start() <= 1))
    return Invalid("the slow start must be from 0 to 1");
  if (!spec.key().empty() && spec.request_digest().empty()) {
    return Invalid("a job with a key needs a request_digest");
  }
  if (!v1::OutputMode_IsValid(spec.output_mode()) ||
      (spec.output_mode() != v1::OUTPUT_MODE_NEW &&
       (spec.output().empty() || spec.command().has_output_table()))) {
    return Invalid(
        "the output mode is not known, or has no directory to act on");
  }
  for (const auto& [name, value] : spec.environment()) {
    RETURN_IF_ERROR(CheckVariable(name, value));
  }
  if (!std::ranges::all_of(spec.input_capabilities(), v1::Capability_IsValid)) {
    return Invalid(
        "its input needs a capability that this tracker does not know");
  }
  const JobSettings settings = SettingsOf(spec);
  RETURN_IF_ERROR(CheckUnitCounts(settings.per_map.units));
  RETURN_IF_ERROR(CheckLabels(settings.labels));
  if (spec.reduce_count() > 0 && settings.runner == JobSettings().runner) {
    return Invalid("the runner 'command' has no reduces; use 'streaming'");
  }
  std::set<std::string> names;
  for (const v1::ShippedFile& file : spec.files()) {
    RETURN_IF_ERROR(CheckShippedName(file.name()));
    if (!names.insert(file.name()).second) {
      return Invalid("two shipped files are named '", file.name(), "'");
    }
  }
  return CheckNodePaths(spec);
}

JobPast PastOfNewJob(const v1::JobSpec& spec, int epoch, Time now) {
  JobPast past = JobPast::OfNewJob(epoch, now);
  const std::vector<JobId> predecessors = SettingsOf(spec).predecessors;
  past.lifecycle.waits_for.insert(predecessors.begin(), predecessors.end());
  return past;
}

absl::StatusOr<std::unique_ptr<JobInProgress>> BuildJob(
    const JobId& id, const v1::JobSpec& spec, absl::string_view meta_info,
    JobPast past) {
  int max_locations = kDefaultMaxSplitLocations;
  SetIfGiven(max_locations, spec.max_split_locations());
  const MetaInfoLimits limits = {.max_locations = static_cast<size_t>(std::min(
                                     max_locations, kMaxSplitLocations))};
  const int32_t revision = past.lifecycle.files.latest();
  ASSIGN_OR_RETURN(
      JobSplitMetaInfo splits,
      Annotate(
          kMetaInfoFileName,
          ReadSplitMetaInfo(meta_info, JobFileUri(id, revision, kSplitFileName),
                            limits)));
  return JobInProgress::Create(id, JobFileUri(id, revision, kJobFileName),
                               SettingsOf(spec), std::move(splits),
                               std::move(past));
}

}  // namespace jobtracker
