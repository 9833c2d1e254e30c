#include "server/jobs/history.h"

#include <utility>

#include "base/status.h"
#include "server/store/records.h"
#include "server/store/recovery.h"

namespace jobtracker {

using records::JobRecord;

absl::StatusOr<JobRecord> FindJobRecord(Store& store, const JobId& id) {
  ASSIGN_OR_RETURN(std::optional<JobRecord> record,
                   records::Get<JobRecord>(store, records::HeadKey(id)));
  if (record) return *std::move(record);
  return absl::NotFoundError(absl::StrCat(
      "there is no job ", ToString(id), "; `jobtracker job list` shows them"));
}

absl::StatusOr<std::shared_ptr<const JobInProgress>> History::Load(
    const JobId& id) {
  ASSIGN_OR_RETURN(const JobRecord record, Find(id));
  // It has just been retried and will change, so it must not be cached.
  if (!records::HasEnded(record)) return Build(id, record);
  const records::JobSummary& summary = record.summary();
  return cache_.Get({id, summary.run()},
                    int64_t{summary.maps().total()} + summary.reduces().total(),
                    [&] { return Build(id, record); });
}

void History::ForgetIdleJobs() {
  cache_.ForgetUnusedSince(Now() - std::chrono::seconds(10));
}

absl::StatusOr<EndedJobCache::Job> History::Build(const JobId& id,
                                                  const JobRecord& record) {
  absl::StatusOr<EndedJobCache::Job> job =
      LoadJobAtLowPriority(store_, id, record);
  // If the job was deleted meanwhile, some of its attempts may be missing.
  RETURN_IF_ERROR(Find(id).status());
  return job;
}

}  // namespace jobtracker
