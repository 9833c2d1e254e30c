// The two ends of a backup. The tracker sends its store's rows, and the caller
// makes a SQLite file of them, so the tracker needs no room for a copy and
// opens no path of the caller's.

#ifndef SERVER_STORE_BACKUP_H_
#define SERVER_STORE_BACKUP_H_

#include <cstdint>
#include <functional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "jobtracker/v1/admin_service.pb.h"
#include "server/store/store.h"

namespace jobtracker {

using StorePartSink =
    absl::FunctionRef<absl::Status(const v1::ReadStoreResponse&)>;

// Sends the store as of one moment. Until that is done, SQLite's log grows with
// every write. So if the caller stalls or the disk fills up, `cancel` is
// called, on another thread, and must make `send` fail.
absl::Status SendStore(Store& store, StorePartSink send,
                       const std::function<void()>& cancel);

// Makes `path` a store, with mode 0600, of the parts that `receive` passes to
// its argument. Changes `path` only if all went well. Returns the file's size.
absl::StatusOr<int64_t> WriteBackup(
    const std::string& path,
    absl::FunctionRef<absl::Status(StorePartSink)> receive);

}  // namespace jobtracker

#endif  // SERVER_STORE_BACKUP_H_
