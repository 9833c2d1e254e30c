#include "client/planning/deferred_input.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "base/status.h"
#include "base/text.h"
#include "catalog/table_format.h"
#include "client/hive_conf.h"
#include "client/planning/job_splits.h"
#include "storage/disk/stale_lookups.h"

namespace jobtracker {
namespace {

std::vector<std::string> PathsOf(const JobRequest& request) {
  std::vector<std::string> paths = request.input.paths;
  if (!request.list_file().empty()) paths.push_back(request.list_file());
  return paths;
}

// The table must exist by now, since the job needs the settings and the token
// of its file system.
absl::Status DeferTable(const TableRequest& request, PreparedJob& job) {
  ASSIGN_OR_RETURN(const TableName name, TableName::Parse(request.input));
  ASSIGN_OR_RETURN(const MetastoreAccess access,
                   ReadHiveConf(request.metastore));
  ASSIGN_OR_RETURN(const auto metastore, Metastore::Open(access));
  ASSIGN_OR_RETURN(const hive::Table table, metastore->GetTable(name));
  job.file_systems->LoadSettingsFor(table.storage.location);
  v1::DeferredInput::Table& deferred =
      *job.spec.mutable_deferred_input()->mutable_table();
  deferred.set_metastore(access.address);
  deferred.set_metastore_principal(access.principal);
  deferred.set_user(access.user);
  job.spec.add_files()->set_name(kTableInputFile);
  job.spec.mutable_command()->set_reads_table(true);
  return absl::OkStatus();
}

JobRequest RequestOf(const v1::JobSpec& spec) {
  const v1::DeferredInput& flags = spec.deferred_input();
  return {.input = {.paths = {flags.paths().begin(), flags.paths().end()},
                    .manifest = flags.manifest(),
                    .recursive = flags.recursive(),
                    .skip_missing_hosts = flags.skip_missing_hosts(),
                    .split_size = flags.split_size(),
                    .whole_files = flags.whole_files(),
                    .combine = {.size = flags.combine_size()}},
          .each = flags.each(),
          .tables = {.metastore = MetastoreAccess::Of(flags.table()),
                     .input = flags.table().name(),
                     .filter = flags.table().filter()},
          .command = spec.command(),
          .pin = flags.pin()};
}

// A worker that lacks the client's directory stays where it is, and can still
// plan absolute paths.
absl::Status EnterDirectory(const std::string& directory,
                            const JobRequest& request) {
  ForgetStaleLookups(directory);
  if (chdir(directory.c_str()) == 0) return absl::OkStatus();
  const absl::Status error = ErrnoError(directory);
  const auto is_relative = [](const std::string& path) {
    return Path(path).scheme().empty() && !path.starts_with('/');
  };
  if (std::ranges::any_of(PathsOf(request), is_relative)) return error;
  return absl::OkStatus();
}

}  // namespace

v1::DeferredInput InputFlagsOf(const JobRequest& request) {
  const InputRequest& input = request.input;
  v1::DeferredInput flags;
  flags.mutable_paths()->Add(input.paths.begin(), input.paths.end());
  flags.set_manifest(input.manifest);
  flags.set_each(request.each);
  if (!request.tables.input.empty()) {
    flags.mutable_table()->set_name(ToValidUtf8(request.tables.input));
    flags.mutable_table()->set_filter(request.tables.filter);
  }
  flags.set_recursive(input.recursive);
  flags.set_skip_missing_hosts(input.skip_missing_hosts);
  flags.set_split_size(input.split_size);
  flags.set_whole_files(input.whole_files);
  flags.set_combine_size(input.combine.size);
  flags.set_pin(request.pin);
  return flags;
}

absl::Status DeferInput(const JobRequest& request, PreparedJob& job) {
  v1::DeferredInput& flags = *job.spec.mutable_deferred_input();
  flags = InputFlagsOf(request);
  std::error_code ignored;
  flags.set_directory(std::filesystem::current_path(ignored));
  // This loads the settings that the job must carry.
  for (const std::string& path : PathsOf(request)) {
    RETURN_IF_ERROR(job.file_systems->For(path).status());
  }
  if (flags.has_table()) RETURN_IF_ERROR(DeferTable(request.tables, job));
  job.splits = SplitWriter().Finish();
  return absl::OkStatus();
}

absl::StatusOr<PreparedJob> PlanDeferredInput(
    const v1::JobSpec& spec, std::shared_ptr<FileSystems> file_systems,
    RackFinder rack_of, const std::string& metastore_token) {
  JobRequest request = RequestOf(spec);
  request.tables.metastore.job_token = metastore_token;
  RETURN_IF_ERROR(EnterDirectory(spec.deferred_input().directory(), request));
  // On NFS, this machine may remember the input as it was before.
  std::ranges::for_each(PathsOf(request), ForgetStaleLookups);
  JobConf conf;
  for (const auto& [key, value] : spec.properties()) {
    conf.Set(key, {value, "-D"});
  }
  PreparedJob job = {.spec = spec, .file_systems = std::move(file_systems)};
  RETURN_IF_ERROR(CheckInputFlags(request, job));
  RETURN_IF_ERROR(AddSplits(request, conf, std::move(rack_of), job));
  return job;
}

}  // namespace jobtracker
