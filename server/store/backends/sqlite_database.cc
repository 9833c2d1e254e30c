#include "server/store/backends/sqlite_database.h"

#include <sqlite3.h>

#include <cstring>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"

namespace jobtracker {
namespace {

constexpr int kBusyTimeoutMillis = 2000;

std::string ColumnOf(sqlite3_stmt* statement, int column) {
  if (column >= sqlite3_column_count(statement)) return "";
  const auto* data =
      static_cast<const char*>(sqlite3_column_blob(statement, column));
  return {data, data + sqlite3_column_bytes(statement, column)};
}

}  // namespace

SqliteDatabase::~SqliteDatabase() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(db_);
}

absl::Status SqliteDatabase::Open(const std::string& path, Mode mode) {
  path_ = path;
  const int flags =
      mode == Mode::kRead ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
  if (sqlite3_open_v2(path.c_str(), &db_, flags | SQLITE_OPEN_NOMUTEX,
                      nullptr) != SQLITE_OK) {
    return Error();
  }
  sqlite3_busy_timeout(db_, kBusyTimeoutMillis);
  // The first read opens the log. Later there may be no descriptor to spare.
  return Pragma("schema_version").status();
}

absl::Status SqliteDatabase::ForEach(
    const std::string& sql, Arguments arguments,
    absl::FunctionRef<absl::Status(Row)> visit) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr &&
      sqlite3_prepare_v2(db_, sql.c_str(), -1, &statement, nullptr) != 0) {
    return Error();
  }
  const absl::Cleanup reset = [statement] { sqlite3_reset(statement); };
  int position = 0;
  for (const absl::string_view argument : arguments) {
    sqlite3_bind_blob64(statement, ++position, argument.data(), argument.size(),
                        SQLITE_STATIC);
  }
  int step = 0;
  while ((step = sqlite3_step(statement)) == SQLITE_ROW) {
    RETURN_IF_ERROR(visit({ColumnOf(statement, 0), ColumnOf(statement, 1)}));
  }
  return step == SQLITE_DONE ? absl::OkStatus() : Error();
}

absl::StatusOr<std::vector<Row>> SqliteDatabase::Query(const std::string& sql,
                                                       Arguments arguments) {
  std::vector<Row> rows;
  RETURN_IF_ERROR(ForEach(sql, arguments, [&rows](Row row) {
    rows.push_back(std::move(row));
    return absl::OkStatus();
  }));
  return rows;
}

absl::Status SqliteDatabase::Run(const std::string& sql, Arguments arguments) {
  return Query(sql, arguments).status();
}

absl::StatusOr<int64_t> SqliteDatabase::Pragma(const std::string& name) {
  ASSIGN_OR_RETURN(const std::vector<Row> rows, Query("PRAGMA " + name));
  return std::stoll(rows.at(0).key);
}

absl::Status SqliteDatabase::InTransaction(Change body) {
  RETURN_IF_ERROR(Run("BEGIN IMMEDIATE"));
  absl::Status status = body(*this);
  if (status.ok()) status = Run("COMMIT");
  if (!status.ok()) Run("ROLLBACK").IgnoreError();
  return status;
}

absl::Status SqliteDatabase::CreateStore(int format) {
  RETURN_IF_ERROR(Run("PRAGMA auto_vacuum = INCREMENTAL"));
  return InTransaction([&](SqliteDatabase&) -> absl::Status {
    RETURN_IF_ERROR(Run(
        "CREATE TABLE records (key BLOB PRIMARY KEY, value BLOB NOT NULL)"));
    return Run(absl::StrCat("PRAGMA user_version = ", format));
  });
}

absl::Status SqliteDatabase::Allocate(int64_t bytes) {
  // SQLite ignores the size hint unless it has a chunk size.
  int chunk_bytes = 64 << 10;
  sqlite3_file_control(db_, "main", SQLITE_FCNTL_CHUNK_SIZE, &chunk_bytes);
  sqlite3_int64 hint = bytes;
  if (sqlite3_file_control(db_, "main", SQLITE_FCNTL_SIZE_HINT, &hint) ==
      SQLITE_OK) {
    return absl::OkStatus();
  }
  return absl::UnavailableError(
      absl::StrCat(path_, ": the file cannot grow; is the disk full?"));
}

absl::Status SqliteDatabase::RestartLog() {
  return Checkpoint(SQLITE_CHECKPOINT_RESTART);
}

absl::Status SqliteDatabase::TruncateLog() {
  sqlite3_busy_timeout(db_, 0);
  absl::Status status = Checkpoint(SQLITE_CHECKPOINT_TRUNCATE);
  sqlite3_busy_timeout(db_, kBusyTimeoutMillis);
  return status;
}

absl::Status SqliteDatabase::Checkpoint(int mode) {
  return sqlite3_wal_checkpoint_v2(db_, "main", mode, nullptr, nullptr) ==
                 SQLITE_OK
             ? absl::OkStatus()
             : Error();
}

absl::Status SqliteDatabase::Error() const {
  const int code = sqlite3_errcode(db_);
  std::string message = absl::StrCat(path_, ": ", sqlite3_errmsg(db_));
  if (code == SQLITE_IOERR && sqlite3_system_errno(db_) != 0) {
    absl::StrAppend(&message, ": ", std::strerror(sqlite3_system_errno(db_)));
  }
  return code == SQLITE_CORRUPT || code == SQLITE_NOTADB
             ? absl::DataLossError(message)
             : absl::UnavailableError(message);
}

}  // namespace jobtracker
