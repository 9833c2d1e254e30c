#ifndef SERVER_STORE_SPACE_LEADER_STORE_H_
#define SERVER_STORE_SPACE_LEADER_STORE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/mutex.h"
#include "server/limits.h"
#include "server/store/space/ledger.h"
#include "server/store/store.h"

namespace jobtracker {

// How much of its disk the store keeps free for running jobs.
int64_t DiskKeptFree(const StoreDisk& disk);
// Whether most of that reserve is used up too. Only what running jobs need
// should then be written.
bool IsNearlyFull(const std::optional<StoreDisk>& disk);

// The store as one leader uses it, from taking over until stepping down. All of
// a leader's writes go through it, so that
//   - none is applied in a later term, even one of this same process;
//   - the ledger and the jobs' SizeRecords count them;
//   - bulk work never keeps the scheduler's writes waiting for long.
class LeaderStore final : public Store {
 public:
  // `store` has just been given the lease. `limits` returns the current limits.
  LeaderStore(Store& store, std::function<Limits()> limits)
      : store_(store), term_(store.term()), limits_(std::move(limits)) {}

  // Call it first.
  absl::Status Open();
  // Makes all later writes fail.
  void Close();

  Ledger& ledger() { return ledger_; }
  Limits limits() const { return limits_(); }

  // Counts the puts in the ledger, but not the deletions: whoever deletes a
  // job's rows must update it. Log tails are emptied if there is no room.
  absl::Status Write(const WriteBatch& batch) override;
  absl::StatusOr<bool> Shrink() override;

  absl::StatusOr<std::string> PutWithoutLease(const Row& row,
                                              bool replace) override {
    return store_.PutWithoutLease(row, replace);
  }
  absl::StatusOr<std::vector<Row>> Scan(const KeyRange& range,
                                        int limit) override {
    return store_.Scan(range, limit);
  }
  absl::StatusOr<std::vector<RowSize>> ScanSizes(const KeyRange& range,
                                                 int limit) override {
    return store_.ScanSizes(range, limit);
  }
  std::optional<StoreDisk> Disk() override { return store_.Disk(); }

 private:
  // One write runs at a time. Call EndWrite if this succeeds.
  absl::Status BeginWrite(bool can_wait);
  void EndWrite();
  // `unwritten` is the size of the batch up to and including these logs, which
  // the ledger does not count yet.
  bool HasRoomForLogs(const JobUsage& job, int64_t unwritten,
                      const std::optional<StoreDisk>& disk) const;

  Store& store_;
  const int64_t term_;
  const std::function<Limits()> limits_;
  Ledger ledger_;

  Mutex mutex_;
  CondVar write_ended_;
  bool is_writing_ ABSL_GUARDED_BY(mutex_) = false;
  int urgent_writes_waiting_ ABSL_GUARDED_BY(mutex_) = 0;
  bool is_closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace jobtracker

#endif  // SERVER_STORE_SPACE_LEADER_STORE_H_
