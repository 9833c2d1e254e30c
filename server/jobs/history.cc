#include "server/jobs/history.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/status.h"
#include "server/convert/views.h"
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

absl::StatusOr<v1::ListJobsResponse> History::List(
    const v1::ListJobsRequest& request) {
  KeyRange range = KeyRange::Under(records::kHeads);
  if (!request.page_token().empty()) {
    const std::optional<JobId> last = ParseJobId(request.page_token());
    if (!last) return Invalid("bad page token");
    range = range.After(records::HeadKey(*last));
  }
  const int size = PageSize(request.page_size());
  ASSIGN_OR_RETURN(const std::vector<Row> rows, store_.Scan(range, size + 1));
  v1::ListJobsResponse page;
  size_t bytes = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (std::cmp_equal(i, size) || bytes > kPageBytes) {
      page.set_next_page_token(
          ToString(records::JobOfKey(rows[i - 1].key).value_or(JobId())));
      break;
    }
    bytes += rows[i].value.size();
    // One damaged job must not hide the rest.
    if (auto record = records::Parse<JobRecord>(rows[i]); record.ok()) {
      *page.add_jobs() = StatusOf(record->summary());
    }
  }
  return page;
}

absl::Status History::ForEach(
    absl::FunctionRef<void(const JobId&, const JobRecord&)> visit) {
  return store_.ForEach(
      KeyRange::Under(records::kHeads), [visit](const Row& row) {
        const auto record = records::Parse<JobRecord>(row);
        const std::optional<JobId> id = records::JobOfKey(row.key);
        if (id && record.ok()) visit(*id, *record);
        return absl::OkStatus();
      });
}

void History::ForgetIdleJobs() {
  cache_.ForgetUnusedSince(Now() - std::chrono::seconds(10));
}

absl::StatusOr<EndedJobCache::Job> History::Build(const JobId& id,
                                                  const JobRecord& record) {
  absl::StatusOr<EndedJobCache::Job> job = LoadJob(store_, id, record);
  // If the job was deleted meanwhile, some of its attempts may be missing.
  RETURN_IF_ERROR(Find(id).status());
  return job;
}

}  // namespace jobtracker
