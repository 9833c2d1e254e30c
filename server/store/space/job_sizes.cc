#include "server/store/space/job_sizes.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "server/store/records.h"

namespace jobtracker {
namespace {

void CountHead(const Row& row, JobUsage& job) {
  // Recovery replaces a damaged head with one that has ended.
  const records::JobRecord record =
      records::Parse<records::JobRecord>(row).value_or(records::JobRecord());
  const records::JobSummary& summary = record.summary();
  const bool ended = records::HasEnded(record);
  job.user = summary.user();
  job.state = ended ? JobUsage::State::kEnded : JobUsage::State::kUnfinished;
  job.finish_time = FromMillis(summary.finish_time_ms());
  job.name = summary.name();
  job.job_state = static_cast<JobState>(summary.state());
  job.head_bytes = std::ssize(row.key) + std::ssize(row.value);
  const int64_t unfinished_tasks =
      int64_t{summary.maps().pending()} + summary.maps().running() +
      summary.reduces().pending() + summary.reduces().running();
  job.reserved_bytes = ended ? 0 : unfinished_tasks * kBytesReservedPerTask;
}

void CountSize(const RowSize& row, JobUsage& job) {
  const bool is_task_file =
      records::KindOfKey(row.key) == records::KeyKind::kTaskFile;
  (is_task_file ? job.task_file_bytes : job.record_bytes) += row.bytes;
}

absl::Status MeasureJob(Store& store, JobUsage& job) {
  constexpr int kPage = 5000;
  job.task_file_bytes = job.record_bytes = 0;
  KeyRange range = KeyRange::Under(records::JobPrefix(job.id));
  while (true) {
    ASSIGN_OR_RETURN(const std::vector<RowSize> rows,
                     store.ScanSizes(range, kPage));
    for (const RowSize& row : rows) CountSize(row, job);
    if (rows.size() < kPage) return absl::OkStatus();
    range = range.After(rows.back().key);
  }
}

// Returns whether the record can be trusted.
bool ReadSizeRow(const Row& row, JobUsage& job) {
  const auto record = records::Parse<records::SizeRecord>(row);
  if (!record.ok()) return false;
  job.task_file_bytes = record->task_file_bytes();
  job.record_bytes = record->record_bytes();
  job.task_files_deleted = record->task_files_deleted();
  // Otherwise the last leader stopped while it was deleting the files.
  return !job.task_files_deleted || job.task_file_bytes == 0;
}

}  // namespace

void CountRow(const Row& row, JobUsage& job) {
  if (records::KindOfKey(row.key) == records::KeyKind::kHead) {
    CountHead(row, job);
    return;
  }
  const int64_t bytes = std::ssize(row.key) + std::ssize(row.value);
  CountSize({row.key, bytes}, job);
  if (job.state == JobUsage::State::kNoHead) {
    job.reserved_bytes -= std::min(job.reserved_bytes, bytes);
  }
}

Row SizeRowOf(const JobUsage& job) {
  records::SizeRecord record;
  record.set_task_file_bytes(job.task_file_bytes);
  record.set_record_bytes(job.record_bytes);
  record.set_task_files_deleted(job.task_files_deleted);
  return {records::SizeKey(job.id), record.SerializeAsString()};
}

absl::Status LoadLedger(Store& store, Ledger& ledger) {
  std::map<JobId, JobUsage> jobs;
  std::set<JobId> sized;
  for (const char* prefix :
       {records::kUploads, records::kHeads, records::kSizes}) {
    RETURN_IF_ERROR(store.ForEach(KeyRange::Under(prefix), [&](const Row& row) {
      const std::optional<JobId> id = records::JobOfKey(row.key);
      if (!id) return absl::OkStatus();
      JobUsage& job = jobs[*id];
      job.id = *id;
      if (row.key.starts_with(records::kHeads)) CountHead(row, job);
      if (row.key.starts_with(records::kSizes) && ReadSizeRow(row, job)) {
        sized.insert(*id);
      }
      return absl::OkStatus();
    }));
  }

  constexpr size_t kRowsPerWrite = 500;
  WriteBatch batch;
  for (auto& entry : jobs) {
    JobUsage& job = entry.second;
    if (!sized.contains(job.id)) {
      RETURN_IF_ERROR(MeasureJob(store, job));
      if (job.state != JobUsage::State::kNoHead) {
        batch.puts.push_back(SizeRowOf(job));
      }
    }
    ledger.Update(job.id, [&job](JobUsage& usage) { usage = job; });
    if (batch.puts.size() == kRowsPerWrite) {
      RETURN_IF_ERROR(store.Write(std::exchange(batch, {})));
    }
  }
  return batch.puts.empty() ? absl::OkStatus() : store.Write(batch);
}

}  // namespace jobtracker
