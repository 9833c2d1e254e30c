#include "worker/command/plan_task.h"

#include <unistd.h>

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/table_format.h"
#include "client/planning/deferred_input.h"
#include "splitmeta/job_files.h"
#include "worker/cache/cached_spec.h"

namespace jobtracker {
namespace {

absl::StatusOr<PreparedJob> Plan(const TaskContext& task) {
  const v1::JobSpec& spec = task.spec();
  HdfsTokens tokens = TokensByIssuer(task.job.secrets());
  // Unlike a map, it may look at all that the job's owner could.
  auto file_systems = std::make_shared<FileSystems>(
      [&spec] { return LoadHdfsSettings(spec); }, task.order.scratch(),
      MakeUserNodeFileSystems(DataHostPager(
          std::bind_front(&WorkerLink::ListDataHosts, &task.worker))),
      tokens);
  const auto list_racks = [&task] {
    const auto racks =
        task.worker.ListRacks().value_or(v1::ListRacksResponse());
    return RackByHost(racks.rack_of_host().begin(), racks.rack_of_host().end());
  };
  return PlanDeferredInput(spec, std::move(file_systems), RacksFrom(list_racks),
                           tokens[spec.deferred_input().table().metastore()]);
}

}  // namespace

absl::Status RunPlanTask(const TaskContext& task) {
  const std::string& scratch = task.order.scratch();
  RETURN_IF_ERROR(MakeDirectories(scratch));
  if (chdir(scratch.c_str()) != 0) return ErrnoError(scratch);
  // Planning reports no progress, so the tasks' timeout would cut a long one
  // short.
  return task.worker.WithoutTimeout([&]() -> absl::Status {
    ASSIGN_OR_RETURN(PreparedJob job, Plan(task));
    for (const std::string& warning : job.warnings) {
      job.spec.add_warnings(ToValidUtf8(warning));
    }
    const auto save = [&scratch](absl::string_view name,
                                 absl::string_view bytes) {
      return LocalFileSystem().WriteAll(JoinPath(scratch, name), bytes);
    };
    RETURN_IF_ERROR(save(kJobFileName, job.spec.SerializeAsString()));
    RETURN_IF_ERROR(save(kMetaInfoFileName, job.splits.meta_info));
    RETURN_IF_ERROR(save(kSplitFileName, job.splits.split));
    return save(kTableInputFile, job.table_input);
  });
}

}  // namespace jobtracker
