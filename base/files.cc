#include "base/files.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <filesystem>

#include "base/status.h"
#include "base/text.h"

namespace jobtracker {
namespace {

namespace fs = std::filesystem;

void MakeDirectoriesWritable(const fs::path& root) {
  std::error_code ignored;
  if (!fs::is_directory(fs::symlink_status(root, ignored))) return;
  fs::permissions(root, fs::perms::owner_all, fs::perm_options::add, ignored);
  for (fs::directory_iterator entry(root, ignored), end; entry != end;
       entry.increment(ignored)) {
    MakeDirectoriesWritable(entry->path());
  }
}

}  // namespace

void UniqueFd::Close() {
  if (is_open()) close(std::exchange(fd_, -1));
}

absl::StatusOr<UniqueFd> OpenFile(const std::string& path, int flags,
                                  mode_t mode) {
  UniqueFd fd(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!fd.is_open()) return ErrnoError(path);
  return fd;
}

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_size) {
  ASSIGN_OR_RETURN(const UniqueFd fd, OpenFile(path, O_RDONLY));
  std::string content;
  std::array<char, 1 << 16> buffer;
  while (true) {
    ASSIGN_OR_RETURN(
        const size_t size,
        Annotate(path, ReadSome(fd.get(), buffer.data(), buffer.size())));
    if (size == 0) return content;
    if (content.size() + size > max_size) {
      return Invalid(path, ": larger than the limit of ",
                     FormatSize(static_cast<int64_t>(max_size)));
    }
    content.append(buffer.data(), size);
  }
}

absl::Status ReplaceFile(const std::string& path, absl::string_view content,
                         mode_t mode) {
  const std::string draft = absl::StrCat(path, ".", getpid(), ".tmp");
  unlink(draft.c_str());
  ASSIGN_OR_RETURN(const UniqueFd fd,
                   OpenFile(draft, O_WRONLY | O_CREAT | O_EXCL, mode));
  absl::Status status = Annotate(path, WriteAll(fd.get(), content));
  if (status.ok() &&
      (fsync(fd.get()) != 0 || std::rename(draft.c_str(), path.c_str()) != 0)) {
    status = ErrnoError(path);
  }
  if (!status.ok()) unlink(draft.c_str());
  return status;
}

absl::Status MakeDirectories(const std::string& path, mode_t mode) {
  std::error_code error;
  if (fs::create_directories(path, error) && mode != 0777) {
    fs::permissions(path, static_cast<fs::perms>(mode), error);
  }
  return absl::ErrnoToStatus(error.value(), path);
}

absl::Status RemoveTree(const std::string& path) {
  if (std::remove(path.c_str()) == 0 || errno == ENOENT) {
    return absl::OkStatus();
  }
  std::error_code error;
  fs::remove_all(path, error);
  if (error) {
    MakeDirectoriesWritable(path);
    fs::remove_all(path, error);
  }
  return absl::ErrnoToStatus(error.value(), path);
}

absl::StatusOr<UniqueFd> LockFile(const std::string& path) {
  ASSIGN_OR_RETURN(UniqueFd fd, OpenFile(path, O_RDWR | O_CREAT, 0600));
  if (flock(fd.get(), LOCK_EX | LOCK_NB) == 0) return fd;
  if (errno != EWOULDBLOCK) return ErrnoError(path);
  return absl::AlreadyExistsError(absl::StrCat(path, " is locked"));
}

absl::StatusOr<size_t> ReadSome(int fd, char* buffer, size_t size) {
  const ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer, size));
  if (count < 0) return ErrnoError("cannot read");
  return static_cast<size_t>(count);
}

absl::Status WriteAll(int fd, absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (count < 0) return ErrnoError("cannot write");
    bytes.remove_prefix(static_cast<size_t>(count));
  }
  return absl::OkStatus();
}

}  // namespace jobtracker
