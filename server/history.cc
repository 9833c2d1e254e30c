#include "server/history.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/status.h"
#include "server/store/records.h"
#include "server/store/recovery.h"
#include "server/views.h"

namespace jobtracker {

using records::JobRecord;

absl::StatusOr<JobRecord> History::Find(const JobId& id) {
  ASSIGN_OR_RETURN(std::optional<JobRecord> record,
                   records::Get<JobRecord>(store_, records::HeadKey(id)));
  if (record) return *std::move(record);
  return absl::NotFoundError(absl::StrCat(
      "there is no job ", ToString(id), "; `jobtracker job list` shows them"));
}

absl::StatusOr<std::shared_ptr<const JobInProgress>> History::Load(
    const JobId& id) {
  ASSIGN_OR_RETURN(const JobRecord record, Find(id));
  const std::lock_guard lock(cache_mutex_);
  if (cached_ == nullptr || cached_->id() != id || !cached_->ended() ||
      cached_->progress().run != record.status().run()) {
    cached_.reset();
    ASSIGN_OR_RETURN(cached_, LoadJob(store_, id, record));
  }
  return cached_;
}

absl::StatusOr<v1::ListJobsResponse> History::List(
    const v1::ListJobsRequest& request) {
  constexpr size_t kPageBytes = 1 << 20;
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
      page.add_jobs()->Swap(record->mutable_status());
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

absl::Status History::Retry(TrackerLoop& tracker, const Limits& limits,
                            const JobId& id, int run) {
  const std::lock_guard lock(change_mutex_);
  ASSIGN_OR_RETURN(const JobRecord record, Find(id));
  if (record.status().run() > run) return absl::OkStatus();
  const v1::JobState state = record.status().state();
  if (state != v1::JOB_STATE_FAILED && state != v1::JOB_STATE_KILLED) {
    return absl::FailedPreconditionError(absl::StrCat(
        ToString(id),
        state == v1::JOB_STATE_SUCCEEDED ? " succeeded" : " has not ended",
        "; only a failed or killed job can be retried"));
  }
  ASSIGN_OR_RETURN(std::unique_ptr<JobInProgress> job,
                   LoadJob(store_, id, record));
  if (!job->settings().can_be_retried) {
    return absl::FailedPreconditionError(
        absl::StrCat(ToString(id),
                     " cannot be retried, since its own code has cleaned up "
                     "its output; submit it anew"));
  }
  job->Reopen(tracker.epoch());
  return tracker.AddJob(std::move(job), limits);
}

absl::Status History::Expire(const HistorySettings& settings, Time now) {
  // A client that waits for a job must have time to see how it ended.
  constexpr Duration kAlwaysKept = std::chrono::seconds(2);
  constexpr size_t kJobsPerWrite = 100;
  {
    const std::lock_guard lock(cache_mutex_);
    cached_.reset();
  }
  const std::lock_guard lock(change_mutex_);
  std::vector<std::pair<Time, JobId>> ended;
  RETURN_IF_ERROR(ForEach([&ended](const JobId& id, const JobRecord& record) {
    if (records::HasEnded(record))
      ended.emplace_back(FromMillis(record.status().finish_time_ms()), id);
  }));
  std::ranges::sort(ended);

  WriteBatch batch;
  for (int64_t left = std::ssize(ended); const auto& [finish, id] : ended) {
    const Duration age = now - finish;
    if (age < kAlwaysKept ||
        (left-- <= settings.max_jobs && age <= settings.max_age)) {
      break;
    }
    records::DeleteJob(id, batch);
    if (left % kJobsPerWrite == 0) {
      RETURN_IF_ERROR(store_.Write(std::exchange(batch, {})));
    }
  }
  return batch.deletions.empty() ? absl::OkStatus() : store_.Write(batch);
}

}  // namespace jobtracker
