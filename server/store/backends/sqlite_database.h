#ifndef SERVER_STORE_BACKENDS_SQLITE_DATABASE_H_
#define SERVER_STORE_BACKENDS_SQLITE_DATABASE_H_

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/store/store.h"

struct sqlite3;
struct sqlite3_stmt;

namespace jobtracker {

// One connection to a SQLite file, for one thread at a time.
class SqliteDatabase {
 public:
  enum class Mode : uint8_t { kRead, kWrite };
  // Each is bound as a blob.
  using Arguments = std::initializer_list<absl::string_view>;
  using Change = absl::FunctionRef<absl::Status(SqliteDatabase&)>;

  SqliteDatabase() = default;
  SqliteDatabase(const SqliteDatabase&) = delete;
  SqliteDatabase& operator=(const SqliteDatabase&) = delete;
  ~SqliteDatabase();

  // The file must exist.
  absl::Status Open(const std::string& path, Mode mode);

  // A row's first column becomes Row::key, and its second, if any, Row::value.
  absl::Status ForEach(const std::string& sql, Arguments arguments,
                       absl::FunctionRef<absl::Status(Row)> visit);
  absl::StatusOr<std::vector<Row>> Query(const std::string& sql,
                                         Arguments arguments = {});
  absl::Status Run(const std::string& sql, Arguments arguments = {});
  // For a pragma whose answer starts with a number.
  absl::StatusOr<int64_t> Pragma(const std::string& name);
  absl::Status InTransaction(Change body);

  // Makes an empty file a store of this format.
  absl::Status CreateStore(int format);
  // Has the disk set aside room for the main file to be this large.
  absl::Status Allocate(int64_t bytes);
  // Copies the write-ahead log into the main file, so that it can be used again
  // from its start. Waits a while for readers that are in the way.
  absl::Status RestartLog();
  // The same, and frees the log's room on the disk. Fails rather than wait.
  absl::Status TruncateLog();

 private:
  absl::Status Checkpoint(int mode);
  absl::Status Error() const;

  std::string path_;
  sqlite3* db_ = nullptr;
  std::map<std::string, sqlite3_stmt*> statements_;
};

}  // namespace jobtracker

#endif  // SERVER_STORE_BACKENDS_SQLITE_DATABASE_H_
