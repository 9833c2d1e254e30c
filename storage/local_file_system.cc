#include <fcntl.h>
#include <glob.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <span>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/status.h"
#include "storage/file_system.h"

namespace jobtracker {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kBlockSize = 64 << 20;

class LocalInput final : public InputStream {
 public:
  LocalInput(std::string path, UniqueFd fd)
      : path_(std::move(path)), fd_(std::move(fd)) {}

  absl::StatusOr<size_t> Read(char* buffer, size_t size) override {
    return Annotate(path_, ReadSome(fd_.get(), buffer, size));
  }

 private:
  const std::string path_;
  const UniqueFd fd_;
};

class LocalOutput final : public OutputStream {
 public:
  LocalOutput(std::string path, UniqueFd fd)
      : path_(std::move(path)), fd_(std::move(fd)) {}

  absl::Status Write(absl::string_view bytes) override {
    has_data_ |= !bytes.empty();
    return Annotate(path_, WriteAll(fd_.get(), bytes));
  }

  absl::Status Close() override {
    if (has_data_ && fdatasync(fd_.get()) != 0) return ErrnoError(path_);
    fd_.Close();
    return absl::OkStatus();
  }

 private:
  const std::string path_;
  UniqueFd fd_;
  bool has_data_ = false;
};

// Returns 0, or an errno.
int RenameIfAbsent(const char* from, const char* to) {
  if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) return 0;
  if (errno != EINVAL) return errno;
  // NFS does not support that flag, but a hard link never replaces either.
  if (link(from, to) == 0) return unlink(from) == 0 ? 0 : errno;
  // A directory cannot be hard-linked, but a rename replaces only an empty one.
  if (struct stat info = {}; lstat(to, &info) == 0) return EEXIST;
  if (std::rename(from, to) == 0) return 0;
  return errno == ENOTEMPTY ? EEXIST : errno;
}

class Local final : public FileSystem {
 public:
  std::string Qualify(const std::string& path) override {
    std::error_code ignored;
    const fs::path absolute = fs::absolute(NativePath(path), ignored);
    // Only the file system knows where ".." leads from a symbolic link.
    const std::string normal = std::ranges::count(absolute, "..") > 0
                                   ? fs::weakly_canonical(absolute, ignored)
                                   : absolute.lexically_normal();
    return absl::StrCat(
        "file:", normal == "/" ? normal : absl::StripSuffix(normal, "/"));
  }

  std::string NativePath(const std::string& path) override {
    const Path parsed(path);
    if (parsed.scheme() != "file") return path;
    if (!parsed.path().empty() &&
        (parsed.authority().empty() || parsed.authority() == "localhost")) {
      return std::string(parsed.path());
    }
    // "file://data/in" means /data/in, since no other host can be reached.
    return absl::StrCat("//", parsed.authority(), parsed.path());
  }

  absl::StatusOr<FileStatus> Stat(const std::string& path) override {
    const std::string native = NativePath(path);
    struct stat info = {};
    if (lstat(native.c_str(), &info) != 0) return ErrnoError(native);
    const bool is_link = S_ISLNK(info.st_mode);
    if (is_link && stat(native.c_str(), &info) != 0) return ErrnoError(native);
    FileStatus status = {FileStatus::Kind::kOther, info.st_size, kBlockSize,
                         is_link};
    if (S_ISREG(info.st_mode)) status.kind = FileStatus::Kind::kFile;
    if (S_ISDIR(info.st_mode)) status.kind = FileStatus::Kind::kDirectory;
    return status;
  }

  absl::StatusOr<std::vector<std::string>> List(
      const std::string& path) override {
    const std::string native = NativePath(path);
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(native, error), end; entry != end;
         entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    RETURN_IF_ERROR(absl::ErrnoToStatus(error.value(), native));
    std::ranges::sort(names);
    return names;
  }

  absl::StatusOr<std::vector<std::string>> Glob(
      const std::string& pattern) override {
    glob_t matches = {};
    const absl::Cleanup release = [&matches] { globfree(&matches); };
    // A directory that cannot be read must not be treated as empty.
    const auto stop_on = [](const char*, int error) {
      return error == ENOENT || error == ENOTDIR ? 0 : 1;
    };
    const int result = glob(NativePath(pattern).c_str(),
                            GLOB_BRACE | GLOB_NOSORT, stop_on, &matches);
    if (result != 0 && result != GLOB_NOMATCH) return ErrnoError(pattern);
    std::vector<std::string> paths;
    for (const char* path : std::span(matches.gl_pathv, matches.gl_pathc)) {
      paths.push_back(Qualify(path));
    }
    std::ranges::sort(paths);
    return paths;
  }

  absl::StatusOr<std::unique_ptr<InputStream>> Open(const std::string& path,
                                                    int64_t offset) override {
    std::string native = NativePath(path);
    // Opening a named pipe would block, and a kill could not interrupt that.
    // With O_NONBLOCK it opens, and the seek below rejects it.
    ASSIGN_OR_RETURN(UniqueFd fd, OpenFile(native, O_RDONLY | O_NONBLOCK));
    // Through /proc, a job could read the worker's own memory and environment.
    if (struct statfs disk = {};
        fstatfs(fd.get(), &disk) == 0 && disk.f_type == PROC_SUPER_MAGIC) {
      return absl::PermissionDeniedError(native +
                                         ": files of /proc are no input");
    }
    if (lseek(fd.get(), offset, SEEK_SET) < 0) {
      return ErrnoError(native);
    }
    return std::make_unique<LocalInput>(std::move(native), std::move(fd));
  }

  absl::StatusOr<std::unique_ptr<OutputStream>> Create(
      const std::string& path) override {
    std::string native = NativePath(path);
    ASSIGN_OR_RETURN(UniqueFd fd,
                     OpenFile(native, O_WRONLY | O_CREAT | O_TRUNC));
    return std::make_unique<LocalOutput>(std::move(native), std::move(fd));
  }

  absl::Status MakeDirectory(const std::string& path) override {
    const std::string native = NativePath(path);
    if (mkdir(native.c_str(), 0777) != 0) return ErrnoError(native);
    return absl::OkStatus();
  }

  absl::Status Rename(const std::string& from, const std::string& to) override {
    const std::string source = NativePath(from);
    const std::string target = NativePath(to);
    if (std::rename(source.c_str(), target.c_str()) == 0) {
      return absl::OkStatus();
    }
    const int error = errno;
    return absl::ErrnoToStatus(
        error, absl::StrCat("cannot rename ", source, " to ", target));
  }

  absl::Status RenameWithoutReplacing(const std::string& from,
                                      const std::string& to) override {
    const std::string source = NativePath(from);
    const std::string target = NativePath(to);
    const int error = RenameIfAbsent(source.c_str(), target.c_str());
    return absl::ErrnoToStatus(
        error, absl::StrCat("cannot rename ", source, " to ", target));
  }

  absl::Status MakeDirectories(const std::string& path) override {
    return jobtracker::MakeDirectories(NativePath(path));
  }

  absl::Status RemoveTree(const std::string& path) override {
    return jobtracker::RemoveTree(NativePath(path));
  }

  void RemoveIfEmpty(const std::string& directory) override {
    rmdir(NativePath(directory).c_str());
  }

  absl::Status Sync(const std::string& path) override {
    const std::string native = NativePath(path);
    ASSIGN_OR_RETURN(const UniqueFd fd, OpenFile(native, O_RDONLY));
    // Some network file systems do not support fsync here.
    if (fsync(fd.get()) != 0 && errno != EINVAL) return ErrnoError(native);
    return absl::OkStatus();
  }
};

}  // namespace

FileSystem& LocalFileSystem() {
  static Local local;
  return local;
}

}  // namespace jobtracker
