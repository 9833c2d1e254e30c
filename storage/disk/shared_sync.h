// Syncs that threads share. While one is under way, the threads that want
// another gather, and one of them then syncs for all. Each function returns
// once what its caller did before would survive a power cut. `path` is only for
// errors.

#ifndef STORAGE_DISK_SHARED_SYNC_H_
#define STORAGE_DISK_SHARED_SYNC_H_

#include <string>

#include "absl/status/status.h"
#include "base/files.h"

namespace jobtracker {

// Shares with the threads that sync the same file or directory.
absl::Status SyncWithOthers(const UniqueFd& file, const std::string& path);

// Shares with the threads that sync any small file on the same disk, if that
// has ext4, XFS or Btrfs.
absl::Status SyncSmallFile(const UniqueFd& file, const std::string& path);

}  // namespace jobtracker

#endif  // STORAGE_DISK_SHARED_SYNC_H_
