#include "server/store/backup.h"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <thread>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/log.h"
#include "base/mailbox.h"
#include "base/status.h"
#include "server/store/backends/sqlite_database.h"
#include "server/store/records.h"
#include "server/store/space/leader_store.h"

namespace jobtracker {
namespace {

constexpr size_t kStorePartBytes = 1 << 20;
constexpr Duration kLongestBackupStall = std::chrono::seconds(30);
constexpr Duration kBackupWatchInterval = std::chrono::milliseconds(200);

absl::Status SendRows(Store& store, StorePartSink send) {
  v1::ReadStoreResponse part;
  part.set_format(kStoreFormat);
  size_t bytes = 0;
  RETURN_IF_ERROR(store.ForEachInSnapshot([&](const Row& row) -> absl::Status {
    size_t offset = 0;
    do {
      v1::ReadStoreResponse::Piece& piece = *part.add_pieces();
      piece.set_key(row.key);
      piece.set_value(row.value.substr(offset, kStorePartBytes));
      offset += piece.value().size();
      bytes += piece.ByteSizeLong();
      if (bytes >= kStorePartBytes) {
        RETURN_IF_ERROR(send(part));
        part.clear_pieces();
        bytes = 0;
      }
    } while (offset < row.value.size());
    return absl::OkStatus();
  }));
  return send(part);
}

// Fills an empty file with the rows of a store.
class StoreCopy {
 public:
  absl::Status Open(const std::string& path) {
    RETURN_IF_ERROR(database_.Open(path, SqliteDatabase::Mode::kWrite));
    // A copy that fails is thrown away, so it needs no journal.
    return database_.Run("PRAGMA journal_mode = OFF");
  }

  absl::Status Add(const v1::ReadStoreResponse& part) {
    if (!std::exchange(has_begun_, true)) {
      RETURN_IF_ERROR(CheckStoreFormat(part.format()));
      RETURN_IF_ERROR(database_.CreateStore(part.format()));
      RETURN_IF_ERROR(database_.Run("BEGIN"));
    }
    for (const v1::ReadStoreResponse::Piece& piece : part.pieces()) {
      if (piece.key() != row_.key) RETURN_IF_ERROR(StartRow(piece.key()));
      row_.value += piece.value();
    }
    return absl::OkStatus();
  }

  absl::Status Finish() {
    RETURN_IF_ERROR(StartRow(records::kRestoredKey));
    RETURN_IF_ERROR(WriteRow());
    return database_.Run("COMMIT");
  }

 private:
  absl::Status StartRow(const std::string& key) {
    if (!row_.key.empty()) RETURN_IF_ERROR(WriteRow());
    row_ = {.key = key};
    return absl::OkStatus();
  }

  absl::Status WriteRow() {
    return database_.Run("INSERT INTO records VALUES (?, ?)",
                         {row_.key, row_.value});
  }

  SqliteDatabase database_;
  bool has_begun_ = false;
  // The row whose pieces are arriving.
  Row row_;
};

absl::Status CheckReplaceable(const std::string& path) {
  struct stat file = {};
  if (lstat(path.c_str(), &file) == 0 && !S_ISREG(file.st_mode)) {
    return Invalid(path, " is not a plain file; name one for the backup");
  }
  // SQLite would apply that log to the backup, and so damage it.
  if (access((path + "-wal").c_str(), F_OK) == 0) {
    return Invalid(path, " is a database in use, since there is ", path,
                   "-wal; name another file for the backup");
  }
  return absl::OkStatus();
}

absl::Status SyncDirectoryOf(const std::string& path) {
  const std::string directory = std::filesystem::absolute(path).parent_path();
  ASSIGN_OR_RETURN(const UniqueFd fd, OpenFile(directory, O_RDONLY));
  return fsync(fd.get()) == 0 ? absl::OkStatus() : ErrnoError(directory);
}

}  // namespace

absl::Status SendStore(Store& store, StorePartSink send,
                       const std::function<void()>& cancel) {
  std::atomic<Time> last_sent = Now();
  // With the disk full from the start, a backup may be what saves the store.
  const bool had_room = !IsNearlyFull(store.Disk());
  StopSignal done;
  std::thread watcher([&] {
    while (!done.WaitFor(kBackupWatchInterval)) {
      const bool has_stalled = Now() - last_sent.load() > kLongestBackupStall;
      if (has_stalled || (had_room && IsNearlyFull(store.Disk()))) {
        LogWarning("breaking off a backup: ",
                   has_stalled ? "its caller has stopped reading"
                               : "the store's disk is nearly full");
        cancel();
        return;
      }
    }
  });
  absl::Status status = SendRows(store, [&](const v1::ReadStoreResponse& part) {
    last_sent = Now();
    return send(part);
  });
  done.Raise();
  watcher.join();
  return status;
}

absl::StatusOr<int64_t> WriteBackup(
    const std::string& path,
    absl::FunctionRef<absl::Status(StorePartSink)> receive) {
  RETURN_IF_ERROR(CheckReplaceable(path));
  // With a directory in front, SQLite cannot mistake the name for a URI.
  std::string draft =
      std::filesystem::absolute(path).string() + ".partial-XXXXXX";
  const UniqueFd file(mkostemp(draft.data(), O_CLOEXEC));  // Its mode is 0600.
  if (!file.is_open()) return ErrnoError(path);
  absl::Cleanup discard = [&draft] { unlink(draft.c_str()); };
  {
    StoreCopy copy;
    RETURN_IF_ERROR(copy.Open(draft));
    RETURN_IF_ERROR(receive(
        [&copy](const v1::ReadStoreResponse& part) { return copy.Add(part); }));
    RETURN_IF_ERROR(copy.Finish());
  }
  struct stat written = {};
  if (fsync(file.get()) != 0 || fstat(file.get(), &written) != 0 ||
      std::rename(draft.c_str(), path.c_str()) != 0) {
    return ErrnoError(path);
  }
  std::move(discard).Cancel();
  RETURN_IF_ERROR(SyncDirectoryOf(path));
  return written.st_size;
}

}  // namespace jobtracker
