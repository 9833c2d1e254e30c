#ifndef SERVER_STORE_STORE_H_
#define SERVER_STORE_STORE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/time.h"

namespace jobtracker {

// The version of the tables, the keys and records.proto together. Format 2
// adds each job's SizeRecord, which the first leader makes for older jobs; jobs
// that wait for others; and revisions of a job's files.
inline constexpr int kStoreFormat = 2;

// Refuses a store that a newer release wrote.
absl::Status CheckStoreFormat(int format);

struct Row {
  std::string key;
  std::string value;
};

struct RowSize {
  std::string key;
  // Of the key and the value together.
  int64_t bytes = 0;
};

// From `begin` up to but not including `end`, comparing bytes.
struct KeyRange {
  static KeyRange Only(const std::string& key) { return {key, key + '\0'}; }
  // `prefix` ends with a slash.
  static KeyRange Under(const std::string& prefix) {
    return {prefix, prefix.substr(0, prefix.size() - 1) + char{'/' + 1}};
  }
  KeyRange After(const std::string& key) const { return {key + '\0', end}; }

  std::string begin;
  std::string end;
};

// Deletions come before puts. Applying a batch twice does no harm.
struct WriteBatch {
  std::vector<KeyRange> deletions;
  std::vector<Row> puts;
  // Set for bulk work, such as uploads. All other writes then go first.
  bool can_wait = false;
};

// The disk that a store lies on, in bytes.
struct StoreDisk {
  int64_t size = 0;
  // Includes the unused space inside the store's own file.
  int64_t free = 0;
};

// An ordered map from bytes to bytes that outlives the tracker. Thread-safe.
// Errors are kUnavailable if trying again may help.
class Store {
 public:
  virtual ~Store() = default;

  // All or nothing, and on disk on return. After an error the batch may or may
  // not have been applied. A shared store refuses this, and takes only
  // WriteInTerm, so a tracker always writes through its LeaderStore.
  virtual absl::Status Write(const WriteBatch& batch) = 0;
  // The same, but fenced: it is refused once any tracker, even this one, has
  // taken the lease in a later term.
  virtual absl::Status WriteInTerm(int64_t /*term*/, const WriteBatch& batch) {
    return Write(batch);
  }

  // For the few rows that standbys write too: the cluster's secrets and each
  // tracker's address. Returns the value now stored, which
  // is the old one if there was one and `replace` is false.
  virtual absl::StatusOr<std::string> PutWithoutLease(const Row& row,
                                                      bool replace) = 0;

  // The first `limit` rows of the range, in order.
  virtual absl::StatusOr<std::vector<Row>> Scan(const KeyRange& range,
                                                int limit) = 0;
  // The same, without reading the values.
  virtual absl::StatusOr<std::vector<RowSize>> ScanSizes(const KeyRange& range,
                                                         int limit) = 0;
  // Visits every row as of one moment, in order, while writes go on.
  virtual absl::Status ForEachInSnapshot(
      absl::FunctionRef<absl::Status(const Row&)> visit);

  // Nothing, unless the store is a file on this machine.
  virtual std::optional<StoreDisk> Disk() { return std::nullopt; }
  // Returns to the disk some of the space that deleted rows took. The result is
  // whether there is more to return.
  virtual absl::StatusOr<bool> Shrink() { return false; }

  // Takes or extends the lease, which is the right to lead, for `duration`.
  // False means that another tracker has it, or has had it since the last call.
  virtual absl::StatusOr<bool> HoldLease(Duration /*duration*/) { return true; }
  // The term of the lease that HoldLease last took or extended. It grows each
  // time that any tracker takes the lease.
  virtual int64_t term() const { return 0; }
  // Lets a standby take over without waiting.
  virtual void ReleaseLease() {}
  // Whether other trackers can open this store too.
  virtual bool is_shared() const { return false; }

  absl::StatusOr<std::optional<std::string>> Get(const std::string& key);
  absl::Status ForEach(KeyRange range,
                       absl::FunctionRef<absl::Status(const Row&)> visit);
};

// For a tracker that need not outlive its process.
std::unique_ptr<Store> OpenMemoryStore();
// The caller makes sure that no other tracker has the file open.
absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::string& path);
absl::StatusOr<std::unique_ptr<Store>> OpenPostgresStore(
    const std::string& url);

}  // namespace jobtracker

#endif  // SERVER_STORE_STORE_H_
