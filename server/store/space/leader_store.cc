#include "server/store/space/leader_store.h"

#include <algorithm>
#include <map>

#include "absl/cleanup/cleanup.h"
#include "server/store/records.h"
#include "server/store/space/job_sizes.h"

namespace jobtracker {
namespace {

// Keeps where each log ends, so that a reader asks the attempt's worker for it,
// and can tell what is missing if the worker is gone.
void EmptyLogTails(Row& row) {
  auto tails = records::Parse<records::LogTailsRecord>(row);
  if (!tails.ok()) return;
  for (records::LogTailsRecord::Tail* tail :
       {tails->mutable_stderr_tail(), tails->mutable_stdout_tail()}) {
    tail->set_offset(tail->offset() + std::ssize(tail->data()));
    tail->clear_data();
  }
  row.value = tails->SerializeAsString();
}

}  // namespace

int64_t DiskKeptFree(const StoreDisk& disk) {
  return std::min<int64_t>(disk.size / 4, 256 << 20);
}

bool IsNearlyFull(const std::optional<StoreDisk>& disk) {
  return disk && disk->free < DiskKeptFree(*disk) / 4;
}

absl::Status LeaderStore::Open() { return LoadLedger(*this, ledger_); }

void LeaderStore::Close() {
  const MutexLock lock(mutex_);
  is_closed_ = true;
}

absl::Status LeaderStore::Write(const WriteBatch& batch) {
  WriteBatch written = batch;
  RETURN_IF_ERROR(BeginWrite(batch.can_wait));
  const absl::Cleanup end = [this] { EndWrite(); };

  const std::optional<StoreDisk> disk = Disk();
  std::map<JobId, JobUsage> changed;
  int64_t unwritten = 0;
  for (Row& row : written.puts) {
    const records::KeyKind kind = records::KindOfKey(row.key);
    const std::optional<JobId> id = records::JobOfKey(row.key);
    if (kind == records::KeyKind::kOther || !id) continue;
    const auto [entry, is_new] = changed.try_emplace(*id);
    JobUsage& job = entry->second;
    if (is_new) job = ledger_.Find(*id);
    if (kind == records::KeyKind::kLogTails &&
        !HasRoomForLogs(job, unwritten + std::ssize(row.value), disk)) {
      EmptyLogTails(row);
    }
    CountRow(row, job);
    unwritten += std::ssize(row.key) + std::ssize(row.value);
  }
  for (const auto& [id, job] : changed) {
    if (job.state != JobUsage::State::kNoHead) {
      written.puts.push_back(SizeRowOf(job));
    }
  }

  // The ledger changes only on success, so a batch that is tried again after
  // an error is counted once, whether or not the first try was applied.
  RETURN_IF_ERROR(store_.WriteInTerm(term_, written));
  for (const auto& entry : changed) {
    ledger_.Update(entry.first,
                   [&entry](JobUsage& usage) { usage = entry.second; });
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> LeaderStore::Shrink() {
  RETURN_IF_ERROR(BeginWrite(/*can_wait=*/true));
  const absl::Cleanup end = [this] { EndWrite(); };
  return store_.Shrink();
}

absl::Status LeaderStore::BeginWrite(bool can_wait) {
  const MutexLock lock(mutex_);
  if (is_closed_) return absl::UnavailableError("this tracker no longer leads");
  if (!can_wait) ++urgent_writes_waiting_;
  while (is_writing_ || (can_wait && urgent_writes_waiting_ > 0)) {
    write_ended_.wait(mutex_);
  }
  if (!can_wait) --urgent_writes_waiting_;
  is_writing_ = true;
  return absl::OkStatus();
}

void LeaderStore::EndWrite() {
  const MutexLock lock(mutex_);
  is_writing_ = false;
  write_ended_.notify_all();
}

bool LeaderStore::HasRoomForLogs(const JobUsage& job, int64_t unwritten,
                                 const std::optional<StoreDisk>& disk) const {
  if (IsNearlyFull(disk)) return false;
  const Limits bounds = limits();
  const int64_t kept = disk ? DiskKeptFree(*disk) : 0;
  // New jobs are refused once only `kept` bytes are free. The logs of a job
  // that has logged much stop at twice that, so that they alone never lock new
  // jobs out.
  const int64_t much_logged = kept / 16;
  const bool stops_early = disk && job.record_bytes > much_logged;
  const PerBound room = {
      .of_user = bounds.max_store_size_per_user,
      .in_all = bounds.max_store_size,
      .on_disk = stops_early ? disk->free - 2 * kept : INT64_MAX};
  return !ledger_.Overrun(job.user, unwritten, room).AnyPositive();
}

}  // namespace jobtracker
