#include "server/jobs/plan.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "catalog/table_format.h"
#include "server/jobs/file_receiver.h"
#include "server/store/job_spec.h"
#include "server/store/low_priority.h"
#include "server/store/recovery.h"
#include "splitmeta/input_split.h"

namespace jobtracker {
namespace {

// A worker must not be able to change what a user's job runs.
void TakeWhatFollowsFromInput(const v1::JobSpec& planned, v1::JobSpec& spec) {
  // They are part of the job's status.
  constexpr int kMaxWarnings = 10;
  constexpr size_t kMaxWarningBytes = 1024;
  spec.set_runner(planned.runner());
  spec.set_pin_maps(planned.pin_maps());
  *spec.mutable_node_input_directories() = planned.node_input_directories();
  *spec.mutable_input_capabilities() = planned.input_capabilities();
  spec.mutable_command()->set_splits_are_aligned(
      planned.command().splits_are_aligned());
  for (int i = 0; i < std::min(planned.warnings_size(), kMaxWarnings); ++i) {
    spec.add_warnings(
        ToValidUtf8(planned.warnings(i).substr(0, kMaxWarningBytes)));
  }
  if (const int more = planned.warnings_size() - kMaxWarnings; more > 0) {
    spec.add_warnings("and " + Plural(more, "more warning"));
  }
}

}  // namespace

absl::Status AcceptPlan(TrackerLoop& loop, const Limits& limits,
                        SessionId session, const AttemptId& attempt,
                        const v1::JobSpec& planned, const Upload& upload) {
  const JobId& id = attempt.task.job;
  // Only with this held is it sure that no plan has been taken, whose files
  // this one would overwrite.
  const auto job_lock = loop.store().ledger().LockJob(id);
  ASSIGN_OR_RETURN(
      FileRevisions revisions,
      loop.Ask<FileRevisions>(
          [&](const Tracker& tracker) -> absl::StatusOr<FileRevisions> {
            ASSIGN_OR_RETURN(const JobInProgress* job,
                             tracker.FindPlanningJob(session, attempt));
            return job->lifecycle().files;
          }));
  ASSIGN_OR_RETURN(v1::JobSpec spec, LoadJobSpec(loop.store(), id, revisions));
  TakeWhatFollowsFromInput(planned, spec);
  RETURN_IF_ERROR(CheckJobSpec(spec));
  std::set<std::string> names = {std::string(kMetaInfoFileName),
                                 std::string(kSplitFileName)};
  if (spec.command().reads_table()) {
    names.insert(absl::StrCat(kShippedFilePrefix, kTableInputFile));
  }

  FileReceiver files(loop, limits, id, spec, std::move(revisions));
  ASSIGN_OR_RETURN(const std::string meta_info,
                   files.Receive(upload, std::move(names)));
  ASSIGN_OR_RETURN(std::unique_ptr<JobInProgress> job,
                   AtLowPriority(meta_info.size(), [&] {
                     return BuildJob(id, spec, meta_info,
                                     {.lifecycle = {.files = files.files()}});
                   }));
  spec.set_map_count(job->maps().size());
  RETURN_IF_ERROR(files.Finish(spec, job->size()));
  const auto taken = loop.Await<Done>([&](Tracker& tracker, Reply<Done> reply) {
    tracker.TakePlan(session, attempt, std::move(job), limits,
                     std::move(reply));
  });
  if (taken.ok()) {
    LogInfo(ToString(id), " is planned with ", Plural(spec.map_count(), "map"));
  }
  return taken.status();
}

}  // namespace jobtracker
