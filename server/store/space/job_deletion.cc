#include "server/store/space/job_deletion.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "server/store/records.h"
#include "server/store/space/job_sizes.h"

namespace jobtracker {
namespace {

constexpr int64_t kBytesPerDeletion = 8 << 20;
constexpr int kRowsPerDeletion = 1000;
// Jobs this small are deleted whole, several to a transaction.
constexpr int64_t kSmallJobBytes = 256 << 10;
constexpr size_t kSmallJobsPerDeletion = 32;

// Deletes those rows under `prefix` whose keys `is_wanted` picks.
absl::Status DeleteInSlices(
    LeaderStore& store, const std::string& prefix,
    absl::FunctionRef<bool(const std::string&)> is_wanted) {
  KeyRange rest = KeyRange::Under(prefix);
  while (true) {
    ASSIGN_OR_RETURN(const std::vector<RowSize> rows,
                     store.ScanSizes(rest, kRowsPerDeletion));
    if (rows.empty()) return absl::OkStatus();
    WriteBatch batch = {.can_wait = true};
    int64_t bytes = 0;
    // Adjacent rows are deleted as one range, which saves a statement for each.
    bool follows_deleted_row = false;
    for (const RowSize& row : rows) {
      rest = rest.After(row.key);
      const bool deletes = is_wanted(row.key);
      if (deletes) {
        if (!follows_deleted_row) batch.deletions.push_back({.begin = row.key});
        batch.deletions.back().end = rest.begin;
        bytes += row.bytes;
      }
      follows_deleted_row = deletes;
      if (bytes >= kBytesPerDeletion) break;
    }
    if (!batch.deletions.empty()) RETURN_IF_ERROR(store.Write(batch));
  }
}

absl::Status DeleteAtOnce(LeaderStore& store, const std::vector<JobId>& jobs) {
  if (jobs.empty()) return absl::OkStatus();
  WriteBatch batch = {.can_wait = true};
  for (const JobId& job : jobs) records::DeleteJob(job, batch);
  RETURN_IF_ERROR(store.Write(batch));
  for (const JobId& job : jobs) store.ledger().Forget(job);
  return absl::OkStatus();
}

absl::Status DeleteLargeJob(LeaderStore& store, const JobUsage& job) {
  if (job.state != JobUsage::State::kNoHead) {
    RETURN_IF_ERROR(
        store.Write({.deletions = {KeyRange::Only(records::HeadKey(job.id)),
                                   KeyRange::Only(records::SizeKey(job.id))},
                     .puts = {{records::UploadKey(job.id), ""}},
                     .can_wait = true}));
  }
  store.ledger().Update(job.id, [](JobUsage& usage) {
    usage.state = JobUsage::State::kNoHead;
    usage.head_bytes = usage.reserved_bytes = 0;
  });
  RETURN_IF_ERROR(DeleteInSlices(store, records::JobPrefix(job.id),
                                 [](const std::string&) { return true; }));
  return DeleteAtOnce(store, {job.id});
}

absl::Status StoreUsage(LeaderStore& store, const JobUsage& job) {
  RETURN_IF_ERROR(store.Write({.puts = {SizeRowOf(job)}, .can_wait = true}));
  store.ledger().Update(job.id, [&job](JobUsage& usage) { usage = job; });
  return absl::OkStatus();
}

}  // namespace

absl::Status DeleteJobs(LeaderStore& store, std::span<const JobId> jobs) {
  std::vector<JobId> small;
  for (const JobId& id : jobs) {
    const JobUsage job = store.ledger().Find(id);
    if (job.taken() > kSmallJobBytes) {
      RETURN_IF_ERROR(DeleteLargeJob(store, job));
      continue;
    }
    small.push_back(id);
    if (small.size() == kSmallJobsPerDeletion) {
      RETURN_IF_ERROR(DeleteAtOnce(store, std::exchange(small, {})));
    }
  }
  return DeleteAtOnce(store, small);
}

absl::Status DeleteTaskFiles(LeaderStore& store, const JobId& job) {
  JobUsage usage = store.ledger().Find(job);
  usage.task_files_deleted = true;
  RETURN_IF_ERROR(StoreUsage(store, usage));
  RETURN_IF_ERROR(DeleteInSlices(
      store, records::JobPrefix(job) + "file/", [](const std::string& key) {
        return records::KindOfKey(key) == records::KeyKind::kTaskFile;
      }));
  usage.task_file_bytes = 0;
  return StoreUsage(store, usage);
}

}  // namespace jobtracker
