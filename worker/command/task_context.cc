#include "worker/command/task_context.h"

#include <utility>
#include <vector>

#include "base/files.h"
#include "base/status.h"
#include "catalog/table_format.h"
#include "proto/data_directory.h"
#include "worker/cache/cached_spec.h"
#include "worker/command/streaming_environment.h"

namespace jobtracker {
namespace {

std::vector<ServedFileSystem::Root> RootsOf(
    const attempt_process::Order::Job& job) {
  std::vector<ServedFileSystem::Root> roots;
  for (const auto& root : job.data_roots()) {
    roots.push_back({FromProto(root.directory()), root.real_path()});
  }
  return roots;
}

}  // namespace

JobContext::JobContext(attempt_process::Order::Job job, WorkerLink& worker)
    : job_(std::move(job)),
      variables_(JobVariables(job_)),
      data_(RootsOf(job_)),
      node_reach_{job_.host(), data_},
      file_systems_([this] { return LoadHdfsSettings(spec()); },
                    job_.spool_directory(),
                    MakeJobNodeFileSystems(
                        node_reach_,
                        std::bind_front(&WorkerLink::LookUpDataHost, &worker)),
                    TokensByIssuer(job_.secrets())) {}

absl::StatusOr<const v1::TableInput*> JobContext::TablePlan() {
  if (table_plan_) return &*table_plan_;
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(job_.table_plan_file()));
  v1::TableInput plan;
  if (!plan.ParseFromString(bytes))
    return Invalid(kTableInputFile, " is damaged");
  return &table_plan_.emplace(std::move(plan));
}

}  // namespace jobtracker
