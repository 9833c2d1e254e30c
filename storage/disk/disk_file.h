// Open files on this machine's disks, for the two file systems that lie there.
// `path` is only for errors.

#ifndef STORAGE_DISK_DISK_FILE_H_
#define STORAGE_DISK_DISK_FILE_H_

#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/files.h"
#include "storage/file_system.h"

namespace jobtracker {

// The inode tells most files apart, so a sample need only show a rewritten one.
inline constexpr int32_t kSampleSize = 4 << 10;
// Opening a named pipe would block, and a kill could not interrupt that.
inline constexpr int kReadFlags = O_RDONLY | O_NONBLOCK | O_NOCTTY;

FileStatus StatusOf(const struct stat& info, bool is_link);

// Whether the file is on a kind of disk that only one machine can have mounted.
bool IsOnUnsharedDisk(const std::string& native_path);

// Of a regular file. Its sample has at most `sample_size` bytes.
absl::StatusOr<FileIdentity> IdentifyOpenFile(const UniqueFd& file,
                                              const std::string& path,
                                              int32_t sample_size);

// Whether another file with the planned content will do, as it must for a path
// that each machine may have a copy of.
enum class Copies : uint8_t { kRefused, kAccepted };

absl::StatusOr<std::unique_ptr<InputStream>> ReadOpenFile(
    UniqueFd file, std::string path, const PlannedRead& read, Copies copies);
// Close syncs the file only if it has more than `most_unsynced` bytes.
std::unique_ptr<OutputStream> WriteOpenFile(UniqueFd file, std::string path,
                                            int64_t most_unsynced = 0);
absl::Status SyncOpenFile(const UniqueFd& file, const std::string& path);

// As renameat, but never replaces anything. Returns 0, or an errno.
int RenameIfAbsent(int from_directory, const char* from, int to_directory,
                   const char* to);

// FileSystem::Exchange, likewise. ENOSYS if the file system cannot do it.
int ExchangeAt(int one_directory, const char* one, int other_directory,
               const char* other);

}  // namespace jobtracker

#endif  // STORAGE_DISK_DISK_FILE_H_
