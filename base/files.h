// Files on this machine that belong to the program itself. Jobs' data goes
// through storage/ instead.

#ifndef BASE_FILES_H_
#define BASE_FILES_H_

#include <fcntl.h>
#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace jobtracker {

// Owns a file descriptor.
class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    std::swap(fd_, other.fd_);
    other.Close();
    return *this;
  }
  ~UniqueFd() { Close(); }

  int get() const { return fd_; }
  bool is_open() const { return fd_ >= 0; }
  void Close();

 private:
  int fd_ = -1;
};

// Errors from functions that take a path name that path.
absl::StatusOr<UniqueFd> OpenFile(const std::string& path, int flags,
                                  mode_t mode = 0666);
absl::StatusOr<std::string> ReadFile(const std::string& path,
                                     size_t max_size = SIZE_MAX);

// An empty file that is gone once it is closed.
absl::StatusOr<UniqueFd> MakeUnnamedFile(const std::string& directory);

// A new directory under TMPDIR, which only this user can enter.
absl::StatusOr<std::string> MakeScratchDirectory();

// Readers see the old content or the new, also after a power cut.
absl::Status ReplaceFile(const std::string& path, absl::string_view content,
                         mode_t mode = 0666);

// Makes missing parents too; `mode` is for the last directory, if it is new.
absl::Status MakeDirectories(const std::string& path, mode_t mode = 0777);

// Removes a file or a whole tree of any depth, read-only directories included.
// A path that does not exist is no error.
absl::Status RemoveTree(const std::string& path);
// The same, for a path that is relative to an open directory.
absl::Status RemoveTreeAt(int directory, const std::string& path);

// An amount of disk space. A disk limits both bytes and the number of files.
struct DiskSpace {
  int64_t bytes = 0;
  int64_t files = 0;
};

// The disk usage of a file or a tree, without directories that are unreadable.
DiskSpace MeasureTree(const std::string& path);

// Whether `path` still leads to this open file or directory.
bool IsAt(const UniqueFd& file, const std::string& path);

// Holds the lock until the result is closed or the process ends. Fails with
// kAlreadyExists if someone else has it.
absl::StatusOr<UniqueFd> LockFile(const std::string& path);

// Returns 0 only at the end of the file.
absl::StatusOr<size_t> ReadSome(int fd, char* buffer, size_t size);
absl::Status WriteAll(int fd, absl::string_view bytes);

}  // namespace jobtracker

#endif  // BASE_FILES_H_
