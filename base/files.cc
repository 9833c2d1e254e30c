#include "base/files.h"

#include <dirent.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/status.h"
#include "base/text.h"

namespace jobtracker {
namespace {

namespace fs = std::filesystem;

bool IsSameFile(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

// Goes through a tree without following links. A task can make one of any
// depth, so it builds no path, does not recurse, and holds one directory open.
class TreeWalk {
 public:
  // Is called for each entry, and for a directory after its contents.
  using Visit = absl::FunctionRef<void(int directory, const char* name,
                                       const struct stat& info)>;

  // If `unlocks`, it gives the owner full access to each directory. Otherwise
  // it skips those that it may not read.
  TreeWalk(Visit visit, bool unlocks) : visit_(visit), unlocks_(unlocks) {}

  // `root` is relative to the directory `base`.
  void Run(int base, const std::string& root) {
    base_ = base;
    levels_ = {{}};
    AddEntry(root.c_str());
    while (levels_.size() > 1 || !levels_.back().unvisited.empty()) {
      if (!levels_.back().unvisited.empty()) {
        Descend();
      } else if (!Ascend()) {
        return;
      }
    }
  }

 private:
  struct Directory {
    std::string name;
    struct stat info = {};
  };
  struct Level {
    Directory self;
    std::vector<Directory> unvisited;
  };

  int here() const { return open_.is_open() ? open_.get() : base_; }

  void AddEntry(const char* name) {
    struct stat info = {};
    if (fstatat(here(), name, &info, AT_SYMLINK_NOFOLLOW) != 0) return;
    if (S_ISDIR(info.st_mode)) {
      levels_.back().unvisited.push_back({name, info});
    } else {
      visit_(here(), name, info);
    }
  }

  void Descend() {
    Directory next = std::move(levels_.back().unvisited.back());
    levels_.back().unvisited.pop_back();
    const char* name = next.name.c_str();
    if (unlocks_ && (next.info.st_mode & S_IRWXU) != S_IRWXU) {
      fchmodat(here(), name, S_IRWXU, AT_SYMLINK_NOFOLLOW);
    }
    UniqueFd inner(
        openat(here(), name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    // Opening "." also shows that we may search it, and so come back by "..".
    DIR* entries =
        fdopendir(openat(inner.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (entries == nullptr) {
      visit_(here(), name, next.info);
      return;
    }
    open_ = std::move(inner);
    levels_.push_back({std::move(next)});
    while (const dirent* entry = readdir(entries)) {
      const absl::string_view found = entry->d_name;
      if (found != "." && found != "..") AddEntry(entry->d_name);
    }
    closedir(entries);
  }

  // False if the directory has been moved, and ".." leads somewhere else.
  bool Ascend() {
    const Directory left = std::move(levels_.back().self);
    levels_.pop_back();
    if (levels_.size() == 1) {
      open_.Close();
    } else {
      open_ = UniqueFd(openat(here(), "..", O_PATH | O_CLOEXEC));
      struct stat info = {};
      if (fstat(open_.get(), &info) != 0 ||
          !IsSameFile(info, levels_.back().self.info)) {
        return false;
      }
    }
    visit_(here(), left.name.c_str(), left.info);
    return true;
  }

  const Visit visit_;
  const bool unlocks_;
  int base_ = AT_FDCWD;
  // From the root's parent down to the directory that is open.
  std::vector<Level> levels_;
  UniqueFd open_;
};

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

absl::StatusOr<UniqueFd> MakeUnnamedFile(const std::string& directory) {
  std::string name = std::filesystem::path(directory) / "spool-XXXXXX";
  UniqueFd file(mkostemp(name.data(), O_CLOEXEC));
  if (!file.is_open()) return ErrnoError(name);
  unlink(name.c_str());
  return file;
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

absl::StatusOr<std::string> MakeScratchDirectory() {
  std::error_code error;
  std::string path =
      std::filesystem::temp_directory_path(error) / "jobtracker-XXXXXX";
  RETURN_IF_ERROR(absl::ErrnoToStatus(error.value(), "cannot use TMPDIR"));
  if (mkdtemp(path.data()) == nullptr) return ErrnoError(path);
  return path;
}

absl::Status RemoveTree(const std::string& path) {
  return RemoveTreeAt(AT_FDCWD, path);
}

absl::Status RemoveTreeAt(int directory, const std::string& path) {
  const auto remove_root = [&] {
    return unlinkat(directory, path.c_str(), 0) == 0 ||
           (errno == EISDIR &&
            unlinkat(directory, path.c_str(), AT_REMOVEDIR) == 0) ||
           errno == ENOENT;
  };
  if (remove_root()) return absl::OkStatus();
  int first_error = 0;
  const auto remove = [&first_error](int parent, const char* name,
                                     const struct stat& info) {
    const int flags = S_ISDIR(info.st_mode) ? AT_REMOVEDIR : 0;
    if (unlinkat(parent, name, flags) != 0 && errno != ENOENT &&
        first_error == 0) {
      first_error = errno;
    }
  };
  TreeWalk(remove, /*unlocks=*/true).Run(directory, path);
  if (remove_root()) return absl::OkStatus();
  return absl::ErrnoToStatus(first_error != 0 ? first_error : errno, path);
}

DiskSpace MeasureTree(const std::string& path) {
  DiskSpace used;
  const auto count = [&used](int, const char*, const struct stat& info) {
    used.bytes += info.st_blocks * S_BLKSIZE;
    ++used.files;
  };
  TreeWalk(count, /*unlocks=*/false).Run(AT_FDCWD, path);
  return used;
}

bool IsAt(const UniqueFd& file, const std::string& path) {
  struct stat held = {};
  struct stat named = {};
  return fstat(file.get(), &held) == 0 && stat(path.c_str(), &named) == 0 &&
         IsSameFile(held, named);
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
