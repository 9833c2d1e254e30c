#include <atomic>
#include <filesystem>
#include <utility>

#include "base/files.h"
#include "base/mutex.h"
#include "base/status.h"
#include "server/store/backends/sqlite_database.h"
#include "server/store/store.h"

namespace jobtracker {
namespace {

// The write-ahead log grows past this only while a backup is being read.
constexpr int64_t kMaxIdleLogBytes = 16 << 20;
// It is not worth shrinking the file for fewer unused pages than this.
constexpr int64_t kUnusedPagesKept = 64;
constexpr int64_t kPagesPerShrink = 256;

// A read-only connection that threads share, one at a time.
class SqliteReader {
 public:
  absl::Status Open(const std::string& path) {
    const MutexLock lock(mutex_);
    return database_.Open(path, SqliteDatabase::Mode::kRead);
  }

  absl::StatusOr<std::vector<Row>> Select(const char* columns,
                                          const KeyRange& range, int limit) {
    const MutexLock lock(mutex_);
    return database_.Query(
        absl::StrCat("SELECT ", columns,
                     " FROM records WHERE key >= ? AND key < ? "
                     "ORDER BY key LIMIT CAST(? AS INTEGER)"),
        {range.begin, range.end, absl::StrCat(limit)});
  }

 private:
  Mutex mutex_;
  SqliteDatabase database_ ABSL_GUARDED_BY(mutex_);
};

// Reads have connections of their own, so that they do not wait for the disk
// behind a write. Those are read-only, and so never make a checkpoint: one that
// races another connection's write can damage the file in SQLite before 3.51.3.
class SqliteStore final : public Store {
 public:
  explicit SqliteStore(std::string path) : path_(std::move(path)) {}

  absl::Status Open() {
    const MutexLock lock(writer_mutex_);
    // The file holds secrets. SQLite gives its journal the same mode.
    RETURN_IF_ERROR(OpenFile(path_, O_RDWR | O_CREAT, 0600).status());
    RETURN_IF_ERROR(writer_.Open(path_, SqliteDatabase::Mode::kWrite));
    ASSIGN_OR_RETURN(const int64_t format, writer_.Pragma("user_version"));
    RETURN_IF_ERROR(
        Annotate(path_, CheckStoreFormat(static_cast<int>(format))));
    if (format == 0) RETURN_IF_ERROR(writer_.CreateStore(kStoreFormat));
    // Debian's default for secure_delete writes zeros over all that is deleted,
    // so that freeing room on a full disk would need as much room again.
    for (const char* pragma :
         {"journal_mode = WAL", "synchronous = FULL", "secure_delete = FAST"}) {
      RETURN_IF_ERROR(writer_.Run(absl::StrCat("PRAGMA ", pragma)));
    }
    RETURN_IF_ERROR(writer_.Run(
        absl::StrCat("PRAGMA journal_size_limit = ", kMaxIdleLogBytes)));
    ASSIGN_OR_RETURN(page_bytes_, writer_.Pragma("page_size"));
    if (format != 0 && format < kStoreFormat) {
      RETURN_IF_ERROR(
          writer_.Run(absl::StrCat("PRAGMA user_version = ", kStoreFormat)));
    }
    RETURN_IF_ERROR(reader_.Open(path_));
    return scanner_.Open(path_);
  }

  absl::Status Write(const WriteBatch& batch) override {
    const MutexLock lock(writer_mutex_);
    return Transact([&batch](SqliteDatabase& database) -> absl::Status {
      for (const KeyRange& range : batch.deletions) {
        RETURN_IF_ERROR(
            database.Run("DELETE FROM records WHERE key >= ? AND key < ?",
                         {range.begin, range.end}));
      }
      for (const Row& row : batch.puts)
        RETURN_IF_ERROR(Put(database, row, true));
      return absl::OkStatus();
    });
  }

  absl::StatusOr<std::string> PutWithoutLease(const Row& row,
                                              bool replace) override {
    {
      const MutexLock lock(writer_mutex_);
      RETURN_IF_ERROR(Put(writer_, row, replace));
    }
    ASSIGN_OR_RETURN(const std::optional<std::string> value, Get(row.key));
    return value.value_or(row.value);
  }

  absl::StatusOr<std::vector<Row>> Scan(const KeyRange& range,
                                        int limit) override {
    return (limit == 1 ? reader_ : scanner_).Select("key, value", range, limit);
  }

  absl::StatusOr<std::vector<RowSize>> ScanSizes(const KeyRange& range,
                                                 int limit) override {
    ASSIGN_OR_RETURN(
        const std::vector<Row> rows,
        scanner_.Select("key, length(key) + length(value)", range, limit));
    std::vector<RowSize> sizes;
    for (const Row& row : rows)
      sizes.push_back({row.key, std::stoll(row.value)});
    return sizes;
  }

  // One statement sees the store as it was when the statement began.
  absl::Status ForEachInSnapshot(
      absl::FunctionRef<absl::Status(const Row&)> visit) override {
    SqliteDatabase snapshot;
    RETURN_IF_ERROR(snapshot.Open(path_, SqliteDatabase::Mode::kRead));
    return snapshot.ForEach("SELECT key, value FROM records ORDER BY key", {},
                            visit);
  }

  std::optional<StoreDisk> Disk() override {
    std::error_code error;
    const auto disk = std::filesystem::space(path_, error);
    // Some file systems have no size, and report zero.
    if (error || disk.capacity == 0) return std::nullopt;
    return StoreDisk{.size = static_cast<int64_t>(disk.capacity),
                     .free = static_cast<int64_t>(disk.available) +
                             unused_pages_ * page_bytes_};
  }

  absl::StatusOr<bool> Shrink() override {
    const MutexLock lock(writer_mutex_);
    if (const int64_t before = unused_pages_; before > kUnusedPagesKept) {
      RETURN_IF_ERROR(Transact([](SqliteDatabase& database) {
        return database.Run(
            absl::StrCat("PRAGMA incremental_vacuum(", kPagesPerShrink, ")"));
      }));
      has_shrunk_ = true;
      if (unused_pages_ < before) return true;
    }
    // The main file itself gets shorter only at a checkpoint.
    if (has_shrunk_ || LogIsLarge()) RETURN_IF_ERROR(writer_.TruncateLog());
    has_shrunk_ = false;
    return false;
  }

 private:
  using Change = SqliteDatabase::Change;

  static absl::Status Put(SqliteDatabase& database, const Row& row,
                          bool replace) {
    return database.Run(replace
                            ? "INSERT INTO records VALUES (?, ?) ON CONFLICT "
                              "DO UPDATE SET value = excluded.value"
                            : "INSERT OR IGNORE INTO records VALUES (?, ?)",
                        {row.key, row.value});
  }

  // On a full disk the write-ahead log cannot grow, but restarting it lets the
  // space that it already has be used again.
  absl::Status Transact(Change change)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(writer_mutex_) {
    absl::Status status = TransactOnce(change);
    if (status.ok() || !DiskIsFull() || !writer_.RestartLog().ok())
      return status;
    return TransactOnce(change);
  }

  // Space for the main file is allocated before the commit. Otherwise a full
  // disk could leave pages in the log that fit nowhere else, and then even
  // deleting fails.
  absl::Status TransactOnce(Change change)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(writer_mutex_) {
    int64_t unused_pages = 0;
    RETURN_IF_ERROR(
        writer_.InTransaction([&](SqliteDatabase& database) -> absl::Status {
          RETURN_IF_ERROR(change(database));
          ASSIGN_OR_RETURN(unused_pages, database.Pragma("freelist_count"));
          ASSIGN_OR_RETURN(const int64_t pages, database.Pragma("page_count"));
          return database.Allocate(pages * page_bytes_);
        }));
    unused_pages_ = unused_pages;
    return absl::OkStatus();
  }

  bool DiskIsFull() const {
    std::error_code error;
    const auto disk = std::filesystem::space(path_, error);
    return !error && std::cmp_less(disk.available, kMaxIdleLogBytes);
  }

  bool LogIsLarge() const {
    std::error_code error;
    const auto bytes = std::filesystem::file_size(path_ + "-wal", error);
    return !error && std::cmp_greater_equal(bytes, kMaxIdleLogBytes);
  }

  const std::string path_;
  int64_t page_bytes_ = 0;  // Set by Open.
  std::atomic<int64_t> unused_pages_ = 0;

  Mutex writer_mutex_;
  // Closed last, which folds the journal into the file.
  SqliteDatabase writer_ ABSL_GUARDED_BY(writer_mutex_);
  bool has_shrunk_ ABSL_GUARDED_BY(writer_mutex_) = false;
  // Single rows, which workers wait for, do not queue behind scans of the job
  // history.
  SqliteReader reader_;
  SqliteReader scanner_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(
    const std::string& path) {
  auto store = std::make_unique<SqliteStore>(path);
  RETURN_IF_ERROR(store->Open());
  return store;
}

}  // namespace jobtracker
