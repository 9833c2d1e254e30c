#include "storage/disk/served_file_system.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <set>
#include <thread>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/status.h"
#include "storage/disk/disk_file.h"
#include "storage/glob.h"

namespace jobtracker {
namespace {

// Leaves errno set if it fails.
UniqueFd OpenAt2(int directory, const std::string& path, int flags,
                 uint64_t resolve) {
  constexpr int kTries = 100;
  const open_how how = {.flags = static_cast<uint64_t>(flags | O_CLOEXEC),
                        .mode = (flags & O_CREAT) != 0 ? 0666U : 0U,
                        .resolve = resolve};
  int fd = -1;
  for (int i = 0; i < kTries && fd < 0; ++i) {
    fd = static_cast<int>(
        syscall(SYS_openat2, directory, path.c_str(), &how, sizeof(how)));
    // EAGAIN means that a rename has raced with a ".." in some link.
    if (fd < 0 && errno != EAGAIN && errno != EINTR) break;
  }
  return UniqueFd(fd);
}

absl::StatusOr<UniqueFd> OpenRoot(const ServedFileSystem::Root& root) {
  if (std::error_code error; root.real_path != root.directory.path &&
                             !std::filesystem::equivalent(
                                 root.real_path, root.directory.path, error)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "cannot serve ", root.directory.path, ": it no longer leads to ",
        root.real_path, "; restart the worker, or serve the link's directory"));
  }
  UniqueFd fd = OpenAt2(AT_FDCWD, root.real_path, O_PATH | O_DIRECTORY,
                        RESOLVE_NO_SYMLINKS);
  if (fd.is_open()) return fd;
  const bool is_too_old = errno == ENOSYS;
  const absl::Status error = ErrnoError(root.directory.path);
  // Not kNotFound, which would have a glob pass the host over.
  return absl::FailedPreconditionError(
      absl::StrCat("cannot serve ", error.message(),
                   is_too_old ? "; that needs openat2, of Linux 5.6" : ""));
}

class Served : public ServedFileSystem {
 public:
  explicit Served(std::span<const Root> roots) {
    for (const Root& root : roots) {
      roots_.push_back({root.directory, OpenRoot(root)});
    }
    // Of nested directories, the innermost decides.
    std::ranges::stable_sort(
        roots_, std::greater<>(),
        [](const OpenedRoot& root) { return root.directory.path.size(); });
  }

  std::string Qualify(const std::string& path) override { return path; }
  std::string NativePath(const std::string& path) override { return path; }

  absl::StatusOr<FileStatus> Stat(const std::string& path) override {
    if (!NamesTowardRoots(path).empty()) {
      return FileStatus{FileStatus::Kind::kDirectory};
    }
    ASSIGN_OR_RETURN(const struct stat entry, StatOf(path, O_NOFOLLOW));
    if (!S_ISLNK(entry.st_mode)) return StatusOf(entry, /*is_link=*/false);
    const absl::StatusOr<struct stat> target = StatOf(path, 0);
    // A link that leads nowhere must not pass for a host that has no such file.
    if (!absl::IsNotFound(target.status())) RETURN_IF_ERROR(target.status());
    return StatusOf(target.value_or(entry), /*is_link=*/true);
  }

  absl::StatusOr<std::vector<std::string>> List(
      const std::string& path) override {
    std::vector<std::string> names = NamesTowardRoots(path);
    if (!names.empty()) return names;
    ASSIGN_OR_RETURN(const UniqueFd fd,
                     OpenBeneath(path, O_RDONLY | O_DIRECTORY));
    DIR* entries = fdopendir(fcntl(fd.get(), F_DUPFD_CLOEXEC, 0));
    if (entries == nullptr) return ErrnoError(path);
    const absl::Cleanup close = [entries] { closedir(entries); };
    while (true) {
      errno = 0;
      const dirent* entry = readdir(entries);
      if (entry == nullptr) break;
      const absl::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
    }
    if (errno != 0) return ErrnoError(path);
    std::ranges::sort(names);
    return names;
  }

  absl::StatusOr<std::vector<std::string>> Glob(
      const std::string& pattern) override {
    const Path parsed(pattern);
    return GlobByListing(*this, NodePath(parsed.authority(), ""),
                         std::string(parsed.path()));
  }

  absl::StatusOr<FileIdentity> IdentityOf(
      const std::string& path, const FileStatus& /*status*/) override {
    ASSIGN_OR_RETURN(const UniqueFd fd, OpenBeneath(path, kReadFlags));
    return IdentifyOpenFile(fd, path, kSampleSize);
  }

  absl::StatusOr<std::unique_ptr<InputStream>> Open(const std::string& path,
                                                    int64_t offset) override {
    return OpenPlanned(path, {offset});
  }

  absl::StatusOr<std::unique_ptr<InputStream>> OpenPlanned(
      const std::string& path, const PlannedRead& read) override {
    ASSIGN_OR_RETURN(UniqueFd fd, OpenRegularFile(path));
    return ReadOpenFile(std::move(fd), path, read, Copies::kRefused);
  }

  absl::StatusOr<std::unique_ptr<OutputStream>> Create(
      const std::string& path) override {
    ASSIGN_OR_RETURN(UniqueFd fd, OpenToAppend(path, 0));
    return WriteOpenFile(std::move(fd), path);
  }

  absl::Status Append(const std::string& path, int64_t offset,
                      absl::string_view bytes, bool sync) override {
    ASSIGN_OR_RETURN(const UniqueFd fd, OpenToAppend(path, offset));
    RETURN_IF_ERROR(Annotate(path, jobtracker::WriteAll(fd.get(), bytes)));
    const bool has_data = offset > 0 || !bytes.empty();
    if (sync && has_data && fdatasync(fd.get()) != 0) return ErrnoError(path);
    return absl::OkStatus();
  }

  absl::Status MakeDirectory(const std::string& path) override {
    ASSIGN_OR_RETURN(const Entry entry, OpenParent(path));
    if (mkdirat(entry.parent.get(), entry.name.c_str(), 0777) != 0) {
      return ErrnoError(path);
    }
    return absl::OkStatus();
  }

  absl::Status Rename(const std::string& from, const std::string& to) override {
    return Move(from, to,
                [](int from_parent, const char* from_name, int to_parent,
                   const char* to_name) {
                  const int result =
                      renameat(from_parent, from_name, to_parent, to_name);
                  return result == 0 ? 0 : errno;
                });
  }

  absl::Status RenameWithoutReplacing(const std::string& from,
                                      const std::string& to) override {
    return Move(from, to, RenameIfAbsent);
  }

  absl::Status Exchange(const std::string& one,
                        const std::string& other) override {
    return Move(one, other, ExchangeAt);
  }

  absl::Status MakeDirectories(const std::string& path) override {
    absl::Status made = MakeDirectory(path);
    if (absl::IsNotFound(made)) {
      RETURN_IF_ERROR(MakeDirectories(ParentOf(path)));
      made = MakeDirectory(path);
    }
    return absl::IsAlreadyExists(made) ? absl::OkStatus() : made;
  }

  absl::Status RemoveTree(const std::string& path) override {
    const absl::StatusOr<Entry> entry = OpenParent(path);
    if (absl::IsNotFound(entry.status())) return absl::OkStatus();
    RETURN_IF_ERROR(entry.status());
    return Annotate(ParentOf(path),
                    RemoveTreeAt(entry->parent.get(), entry->name));
  }

  void RemoveIfEmpty(const std::string& directory) override {
    if (const absl::StatusOr<Entry> entry = OpenParent(directory); entry.ok()) {
      unlinkat(entry->parent.get(), entry->name.c_str(), AT_REMOVEDIR);
    }
  }

  absl::Status Sync(const std::string& path) override {
    ASSIGN_OR_RETURN(const FileStatus status, Stat(path));
    ASSIGN_OR_RETURN(const UniqueFd fd,
                     status.kind == FileStatus::Kind::kDirectory
                         ? OpenBeneath(path, O_RDONLY | O_DIRECTORY)
                         : OpenRegularFile(path));
    return SyncOpenFile(fd, path);
  }

 protected:
  struct OpenedRoot {
    DataDirectory directory;
    absl::StatusOr<UniqueFd> fd;
  };

  // Null if the path is not served.
  const OpenedRoot* RootOf(absl::string_view path) const {
    const absl::string_view inner = Path(path).path();
    const auto found =
        std::ranges::find_if(roots_, [inner](const OpenedRoot& root) {
          return IsWithin(inner, root.directory.path);
        });
    return found == roots_.end() ? nullptr : &*found;
  }

  // Every path is opened here.
  absl::StatusOr<UniqueFd> OpenBeneath(const std::string& path, int flags,
                                       uint64_t resolve = 0) const {
    const OpenedRoot* root = RootOf(path);
    if (root == nullptr) {
      return absl::NotFoundError(path + " is in no data directory of its host");
    }
    RETURN_IF_ERROR(Annotate(path, root->fd.status()));
    const absl::string_view rest = absl::StripPrefix(
        Path(path).path().substr(root->directory.path.size()), "/");
    UniqueFd fd =
        OpenAt2(root->fd->get(), rest.empty() ? "." : std::string(rest), flags,
                RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS | resolve);
    if (fd.is_open()) return fd;
    if (errno == ELOOP && resolve == RESOLVE_NO_SYMLINKS) {
      return absl::FailedPreconditionError(
          path + " goes through a link, which output may not");
    }
    if (errno != EXDEV) return ErrnoError(path);
    return absl::PermissionDeniedError(absl::StrCat(
        path, " goes through a link that is absolute, or leads out of ",
        root->directory.path));
  }

 private:
  // A name in a directory that may be changed.
  struct Entry {
    UniqueFd parent;
    std::string name;
  };

  // For a directory that is not served: its names that lead to those that are.
  std::vector<std::string> NamesTowardRoots(const std::string& path) const {
    if (RootOf(path) != nullptr) return {};
    const absl::string_view inner = absl::StripSuffix(Path(path).path(), "/");
    std::set<std::string> names;
    for (const OpenedRoot& root : roots_) {
      if (!IsWithin(root.directory.path, inner)) continue;
      const std::string rest = root.directory.path.substr(inner.size() + 1);
      names.insert(rest.substr(0, rest.find('/')));
    }
    return {names.begin(), names.end()};
  }

  absl::StatusOr<struct stat> StatOf(const std::string& path, int flags) const {
    ASSIGN_OR_RETURN(const UniqueFd fd, OpenBeneath(path, O_PATH | flags));
    struct stat info = {};
    if (fstat(fd.get(), &info) != 0) return ErrnoError(path);
    return info;
  }

  // Merely opening a device or a pipe has effects, so this looks first. It
  // looks again afterwards, since the name may have changed hands.
  absl::StatusOr<UniqueFd> OpenRegularFile(const std::string& path) const {
    ASSIGN_OR_RETURN(struct stat info, StatOf(path, 0));
    if (S_ISREG(info.st_mode)) {
      ASSIGN_OR_RETURN(UniqueFd fd, OpenBeneath(path, kReadFlags));
      if (fstat(fd.get(), &info) == 0 && S_ISREG(info.st_mode)) return fd;
    }
    return Invalid(path, " is not a regular file");
  }

  absl::StatusOr<Entry> OpenParent(const std::string& path) const {
    const OpenedRoot* root = RootOf(path);
    const absl::string_view inner = Path(path).path();
    if (root == nullptr || !root->directory.writable ||
        inner == root->directory.path || !IsCleanPath(inner)) {
      return absl::PermissionDeniedError(
          path + " is not inside a directory that is served with --data-rw");
    }
    // A link could lead into a directory that is read-only, or out of a job's
    // own output.
    ASSIGN_OR_RETURN(
        UniqueFd parent,
        OpenBeneath(ParentOf(path), O_PATH | O_DIRECTORY, RESOLVE_NO_SYMLINKS));
    return Entry{std::move(parent), BaseName(path)};
  }

  absl::StatusOr<UniqueFd> OpenToAppend(const std::string& path,
                                        int64_t offset) const {
    ASSIGN_OR_RETURN(const Entry entry, OpenParent(path));
    // A new file, so that nothing is written through a hard link.
    if (offset == 0) unlinkat(entry.parent.get(), entry.name.c_str(), 0);
    UniqueFd fd(openat(entry.parent.get(), entry.name.c_str(),
                       O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK |
                           O_NOCTTY | O_CLOEXEC |
                           (offset == 0 ? O_CREAT | O_EXCL : 0),
                       0666));
    struct stat info = {};
    if (!fd.is_open() || fstat(fd.get(), &info) != 0) return ErrnoError(path);
    if (!S_ISREG(info.st_mode) || info.st_size != offset) {
      return absl::AbortedError(path + " is not as it was last written");
    }
    return fd;
  }

  absl::StatusOr<UniqueFd> LockRootOf(const std::string& path) const {
    const OpenedRoot* root = RootOf(path);
    if (root == nullptr) return OpenBeneath(path, O_PATH);  // It says why not.
    const std::string directory =
        NodePath(Path(path).authority(), root->directory.path);
    ASSIGN_OR_RETURN(UniqueFd lock,
                     OpenBeneath(directory, O_RDONLY | O_DIRECTORY));
    const Time deadline = Now() + std::chrono::seconds(20);
    while (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) return ErrnoError("cannot lock " + directory);
      if (Now() > deadline) {
        return absl::FailedPreconditionError(
            "another program keeps a flock on " + directory);
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return lock;
  }

  // Commits rely on a rename failing once its directory has been moved away.
  // The lock keeps that from happening between opening the directory and the
  // rename, also when several workers serve it.
  absl::Status Move(
      const std::string& from, const std::string& to,
      absl::FunctionRef<int(int, const char*, int, const char*)> rename) const {
    ASSIGN_OR_RETURN(const UniqueFd lock, LockRootOf(from));
    // A process that is being started may hold a copy of the descriptor.
    const absl::Cleanup unlock = [&lock] { flock(lock.get(), LOCK_UN); };
    ASSIGN_OR_RETURN(const Entry source, OpenParent(from));
    ASSIGN_OR_RETURN(const Entry target, OpenParent(to));
    const int error = rename(source.parent.get(), source.name.c_str(),
                             target.parent.get(), target.name.c_str());
    return absl::ErrnoToStatus(
        error, absl::StrCat("cannot rename ", from, " to ", to));
  }

  std::vector<OpenedRoot> roots_;
};

class ServedForSearch final : public Served {
 public:
  ServedForSearch(std::span<const Root> roots,
                  std::function<absl::Status()> keep_alive)
      : Served(roots), keep_alive_(std::move(keep_alive)) {}

  // A search looks at many names in one directory, so this keeps that open. One
  // name, with no link followed, cannot lead out of it.
  absl::StatusOr<FileStatus> Stat(const std::string& path) override {
    RETURN_IF_ERROR(keep_alive_());
    const size_t name = path.rfind('/') + 1;
    if (path.compare(0, name, directory_) != 0) {
      directory_ = path.substr(0, name);
      opened_ = OpenBeneath(directory_, O_PATH | O_DIRECTORY);
    }
    struct stat info = {};
    if (opened_.ok() &&
        fstatat(opened_->get(), &path[name], &info, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISREG(info.st_mode)) {
      return StatusOf(info, /*is_link=*/false);
    }
    return Served::Stat(path);
  }

 private:
  const std::function<absl::Status()> keep_alive_;
  std::string directory_;
  absl::StatusOr<UniqueFd> opened_;
};

}  // namespace

absl::StatusOr<ServedFileSystem::Root> ServedFileSystem::Locate(
    const DataDirectory& given) {
  std::error_code error;
  const std::string absolute = std::filesystem::absolute(given.path, error);
  Root root = {{Path(absolute).NormalizedPath(), given.writable}};
  root.real_path = std::filesystem::canonical(root.directory.path, error);
  RETURN_IF_ERROR(
      absl::ErrnoToStatus(error.value(), "cannot serve " + given.path));
  ASSIGN_OR_RETURN(const UniqueFd opened, OpenRoot(root));
  struct stat info = {};
  if (fstat(opened.get(), &info) != 0) return ErrnoError(given.path);
  root.directory.fingerprint = absl::StrCat(
      absl::StripAsciiWhitespace(
          ReadFile("/proc/sys/kernel/random/boot_id").value_or("")),
      ":", info.st_dev, ":", info.st_ino);
  if (faccessat(AT_FDCWD, root.real_path.c_str(),
                given.writable ? R_OK | W_OK | X_OK : R_OK | X_OK,
                AT_EACCESS) != 0) {
    return ErrnoError(absl::StrCat("the user that tasks run as cannot ",
                                   given.writable ? "write in " : "read ",
                                   given.path));
  }
  return root;
}

std::unique_ptr<ServedFileSystem> ServedFileSystem::Make(
    std::span<const Root> roots) {
  return std::make_unique<Served>(roots);
}

std::unique_ptr<FileSystem> ServedFileSystem::MakeForSearch(
    std::span<const Root> roots, std::function<absl::Status()> keep_alive) {
  return std::make_unique<ServedForSearch>(roots, std::move(keep_alive));
}

}  // namespace jobtracker
