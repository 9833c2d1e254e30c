#include <map>

#include "base/mutex.h"
#include "base/status.h"
#include "server/store/store.h"

namespace jobtracker {
namespace {

class MemoryStore final : public Store {
 public:
  absl::Status Write(const WriteBatch& batch) override {
    const MutexLock lock(mutex_);
    for (const KeyRange& range : batch.deletions) {
      rows_.erase(rows_.lower_bound(range.begin), rows_.lower_bound(range.end));
    }
    for (const Row& row : batch.puts) rows_[row.key] = row.value;
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> PutWithoutLease(const Row& row,
                                              bool replace) override {
    const MutexLock lock(mutex_);
    if (replace) rows_.erase(row.key);
    return rows_.emplace(row.key, row.value).first->second;
  }

  absl::StatusOr<std::vector<Row>> Scan(const KeyRange& range,
                                        int limit) override {
    const MutexLock lock(mutex_);
    std::vector<Row> rows;
    for (auto row = rows_.lower_bound(range.begin);
         row != rows_.end() && row->first < range.end &&
         std::ssize(rows) < limit;
         ++row) {
      rows.push_back({row->first, row->second});
    }
    return rows;
  }

  absl::StatusOr<std::vector<RowSize>> ScanSizes(const KeyRange& range,
                                                 int limit) override {
    ASSIGN_OR_RETURN(const std::vector<Row> rows, Scan(range, limit));
    std::vector<RowSize> sizes;
    for (const Row& row : rows) {
      sizes.push_back({row.key, std::ssize(row.key) + std::ssize(row.value)});
    }
    return sizes;
  }

 private:
  Mutex mutex_;
  std::map<std::string, std::string> rows_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

std::unique_ptr<Store> OpenMemoryStore() {
  return std::make_unique<MemoryStore>();
}

}  // namespace jobtracker
