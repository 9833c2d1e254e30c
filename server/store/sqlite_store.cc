#include <sqlite3.h>

#include <cstring>
#include <initializer_list>
#include <map>
#include <mutex>

#include "absl/strings/string_view.h"
#include "base/files.h"
#include "base/status.h"
#include "server/store/store.h"

namespace jobtracker {
namespace {

// One connection, for one thread at a time.
class Database {
 public:
  Database() = default;
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database() {
    for (const auto& [sql, statement] : statements_)
      sqlite3_finalize(statement);
    sqlite3_close(db_);
  }

  absl::Status Open(const std::string& path, int flags) {
    path_ = path;
    if (sqlite3_open_v2(path.c_str(), &db_, flags | SQLITE_OPEN_NOMUTEX,
                        nullptr) != SQLITE_OK) {
      return Error();
    }
    sqlite3_busy_timeout(db_, 2000);
    return absl::OkStatus();
  }

  // Binds each argument as a blob, and returns up to two columns of each row.
  absl::StatusOr<std::vector<Row>> Query(
      const std::string& sql,
      std::initializer_list<absl::string_view> arguments = {}) {
    sqlite3_stmt*& statement = statements_[sql];
    if (statement == nullptr &&
        sqlite3_prepare_v2(db_, sql.c_str(), -1, &statement, nullptr) != 0) {
      return Error();
    }
    int position = 0;
    for (const absl::string_view argument : arguments) {
      sqlite3_bind_blob64(statement, ++position, argument.data(),
                          argument.size(), SQLITE_STATIC);
    }
    std::vector<Row> rows;
    int step = 0;
    while ((step = sqlite3_step(statement)) == SQLITE_ROW) {
      rows.push_back({Column(statement, 0), Column(statement, 1)});
    }
    const absl::Status status =
        step == SQLITE_DONE ? absl::OkStatus() : Error();
    sqlite3_reset(statement);
    RETURN_IF_ERROR(status);
    return rows;
  }

  absl::Status Run(const std::string& sql,
                   std::initializer_list<absl::string_view> arguments = {}) {
    return Query(sql, arguments).status();
  }

  absl::Status InTransaction(absl::FunctionRef<absl::Status()> body) {
    RETURN_IF_ERROR(Run("BEGIN IMMEDIATE"));
    absl::Status status = body();
    if (status.ok()) status = Run("COMMIT");
    if (!status.ok()) Run("ROLLBACK").IgnoreError();
    return status;
  }

 private:
  static std::string Column(sqlite3_stmt* statement, int column) {
    if (column >= sqlite3_column_count(statement)) return "";
    const auto* data =
        static_cast<const char*>(sqlite3_column_blob(statement, column));
    return {data, data + sqlite3_column_bytes(statement, column)};
  }

  absl::Status Error() const {
    const int code = sqlite3_errcode(db_);
    std::string message = absl::StrCat(path_, ": ", sqlite3_errmsg(db_));
    if (code == SQLITE_IOERR && sqlite3_system_errno(db_) != 0) {
      absl::StrAppend(&message, ": ", std::strerror(sqlite3_system_errno(db_)));
    }
    return code == SQLITE_CORRUPT || code == SQLITE_NOTADB
               ? absl::DataLossError(message)
               : absl::UnavailableError(message);
  }

  std::string path_;
  sqlite3* db_ = nullptr;
  std::map<std::string, sqlite3_stmt*> statements_;
};

// Reads have a connection of their own, so that they do not wait for the disk
// behind a write. It is read-only, and so never makes a checkpoint: one that
// races another connection's write can damage the file in SQLite before 3.51.3.
class SqliteStore final : public Store {
 public:
  absl::Status Open(const std::string& path) {
    // The file holds secrets. SQLite gives its journal the same mode.
    RETURN_IF_ERROR(OpenFile(path, O_RDWR | O_CREAT, 0600).status());
    RETURN_IF_ERROR(writer_.Open(path, SQLITE_OPEN_READWRITE));
    ASSIGN_OR_RETURN(const auto version, writer_.Query("PRAGMA user_version"));
    const int format = std::stoi(version.front().key);
    RETURN_IF_ERROR(Annotate(path, CheckStoreFormat(format)));
    for (const char* pragma :
         {"auto_vacuum = INCREMENTAL", "journal_mode = WAL",
          "synchronous = FULL", "journal_size_limit = 16777216"}) {
      RETURN_IF_ERROR(writer_.Run(absl::StrCat("PRAGMA ", pragma)));
    }
    if (format == 0) RETURN_IF_ERROR(CreateTables());
    return reader_.Open(path, SQLITE_OPEN_READONLY);
  }

  absl::Status Write(const WriteBatch& batch) override {
    const std::lock_guard lock(writer_mutex_);
    return writer_.InTransaction([&]() -> absl::Status {
      for (const KeyRange& range : batch.deletions) {
        RETURN_IF_ERROR(
            writer_.Run("DELETE FROM records WHERE key >= ? AND key < ?",
                        {range.begin, range.end}));
      }
      for (const Row& row : batch.puts) RETURN_IF_ERROR(Put(row, true));
      if (batch.deletions.empty()) return absl::OkStatus();
      return writer_.Run("PRAGMA incremental_vacuum(4096)");
    });
  }

  absl::StatusOr<std::string> Share(const Row& row, bool replace) override {
    {
      const std::lock_guard lock(writer_mutex_);
      RETURN_IF_ERROR(Put(row, replace));
    }
    ASSIGN_OR_RETURN(const std::optional<std::string> value, Get(row.key));
    return value.value_or(row.value);
  }

  absl::StatusOr<std::vector<Row>> Scan(const KeyRange& range,
                                        int limit) override {
    const std::lock_guard lock(reader_mutex_);
    return reader_.Query(
        "SELECT key, value FROM records WHERE key >= ? AND key < ? "
        "ORDER BY key LIMIT CAST(? AS INTEGER)",
        {range.begin, range.end, absl::StrCat(limit)});
  }

 private:
  absl::Status CreateTables() {
    return writer_.InTransaction([this]() -> absl::Status {
      RETURN_IF_ERROR(writer_.Run(
          "CREATE TABLE records (key BLOB PRIMARY KEY, value BLOB NOT NULL)"));
      return writer_.Run(absl::StrCat("PRAGMA user_version = ", kStoreFormat));
    });
  }

  absl::Status Put(const Row& row, bool replace) {
    return writer_.Run(replace
                           ? "INSERT INTO records VALUES (?, ?) ON CONFLICT "
                             "DO UPDATE SET value = excluded.value"
                           : "INSERT OR IGNORE INTO records VALUES (?, ?)",
                       {row.key, row.value});
  }

  std::mutex writer_mutex_;
  std::mutex reader_mutex_;
  // Closed last, which folds the journal into the file.
  Database writer_;
  Database reader_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(
    const std::string& path) {
  auto store = std::make_unique<SqliteStore>();
  RETURN_IF_ERROR(store->Open(path));
  return store;
}

}  // namespace jobtracker
