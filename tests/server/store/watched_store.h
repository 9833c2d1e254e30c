#ifndef TESTS_SERVER_STORE_WATCHED_STORE_H_
#define TESTS_SERVER_STORE_WATCHED_STORE_H_

#include <functional>
#include <memory>

#include "base/status.h"
#include "server/store/store.h"
#include "tests/support/testing.h"

namespace jobtracker {

// A store in memory whose reads and writes can be watched, and whose writes
// can be made to fail.
class WatchedStore final : public Store {
 public:
  absl::Status Write(const WriteBatch& batch) override {
    RETURN_IF_ERROR(before_write(batch));
    return rows_->Write(batch);
  }
  absl::StatusOr<std::string> PutWithoutLease(const Row& row,
                                              bool replace) override {
    return rows_->PutWithoutLease(row, replace);
  }
  absl::StatusOr<std::vector<Row>> Scan(const KeyRange& range,
                                        int limit) override {
    auto rows = rows_->Scan(range, limit);
    after_scan();
    return rows;
  }
  absl::StatusOr<std::vector<RowSize>> ScanSizes(const KeyRange& range,
                                                 int limit) override {
    return rows_->ScanSizes(range, limit);
  }

  int64_t BytesIn(const KeyRange& range) {
    int64_t bytes = 0;
    for (const RowSize& row : Must(ScanSizes(range, INT32_MAX)))
      bytes += row.bytes;
    return bytes;
  }

  std::function<absl::Status(const WriteBatch&)> before_write =
      [](const WriteBatch&) { return absl::OkStatus(); };
  std::function<void()> after_scan = [] {};

 private:
  std::unique_ptr<Store> rows_ = OpenMemoryStore();
};

}  // namespace jobtracker

#endif  // TESTS_SERVER_STORE_WATCHED_STORE_H_
