#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <span>
#include <type_traits>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/status.h"
#include "storage/disk/disk_file.h"
#include "storage/disk/shared_sync.h"
#include "storage/disk/stale_lookups.h"
#include "storage/file_system.h"
#include "storage/glob.h"

namespace jobtracker {
namespace {

namespace fs = std::filesystem;

// A file up to this size is sampled whole, so that another machine's copy of it
// can pass for it whenever that was made.
constexpr int32_t kLargestWholeSample = 64 << 10;

// A draft up to this size shares its sync with others. That is only on a disk
// of this machine's: a network file system reports a failed write to the
// writer.
constexpr int64_t kLargestSharedDraft = 256 << 10;

// For a call that returns a status, or a value or status. That a path is
// missing counts only if the file server has just said so.
template <typename Call>
auto WithFreshLookups(const std::string& native, Call call) {
  auto result = call();
  absl::Status status;
  if constexpr (std::is_same_v<decltype(result), absl::Status>) {
    status = result;
  } else {
    status = result.status();
  }
  if (!absl::IsNotFound(status)) return result;
  ForgetStaleLookups(native);
  return call();
}

absl::StatusOr<UniqueFd> OpenWithFreshLookups(const std::string& native,
                                              int flags) {
  return WithFreshLookups(native, [&] { return OpenFile(native, flags); });
}

absl::StatusOr<UniqueFd> OpenEmptied(const std::string& native) {
  return OpenWithFreshLookups(native, O_WRONLY | O_CREAT | O_TRUNC);
}

absl::StatusOr<FileStatus> StatNative(const std::string& native) {
  struct stat info = {};
  if (lstat(native.c_str(), &info) != 0) return ErrnoError(native);
  const bool is_link = S_ISLNK(info.st_mode);
  if (is_link && stat(native.c_str(), &info) != 0) return ErrnoError(native);
  return StatusOf(info, is_link);
}

absl::StatusOr<std::vector<std::string>> ListNative(const std::string& native) {
  // The standard library's iterator would parse each entry's whole path.
  DIR* const directory = opendir(native.c_str());
  if (directory == nullptr) return ErrnoError(native);
  const absl::Cleanup close = [directory] { closedir(directory); };
  std::vector<std::string> names;
  while (true) {
    errno = 0;
    const dirent* const entry = readdir(directory);
    if (entry == nullptr) break;
    const absl::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  if (errno != 0) return ErrnoError(native);
  std::ranges::sort(names);
  return names;
}

// A commit is fenced by moving a directory away. A machine that still remembers
// the directory could go on renaming files into it and out of it.
void PrepareRename(const std::string& source, const std::string& target) {
  if (IsOnUnsharedDisk(source)) return;
  ForgetStaleLookups(target);
  ForgetStaleLookups(source);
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
    return WithFreshLookups(native, [&] { return StatNative(native); });
  }

  absl::StatusOr<std::vector<std::string>> List(
      const std::string& path) override {
    const std::string native = NativePath(path);
    return WithFreshLookups(native, [&] { return ListNative(native); });
  }

  absl::StatusOr<std::vector<std::string>> Glob(
      const std::string& pattern) override {
    if (MatchesAnyDepth(pattern)) return GlobAnyDepth(NativePath(pattern));
    ForgetStaleLookups(pattern);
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

  absl::StatusOr<FileIdentity> IdentityOf(const std::string& path,
                                          const FileStatus& status) override {
    const std::string native = NativePath(path);
    const absl::StatusOr<UniqueFd> file =
        OpenWithFreshLookups(native, kReadFlags);
    // The tasks' user may have rights that this one lacks.
    if (!file.ok()) return FileSystem::IdentityOf(path, status);
    return IdentifyOpenFile(*file, native,
                            status.length <= kLargestWholeSample
                                ? kLargestWholeSample
                                : kSampleSize);
  }

  absl::StatusOr<std::unique_ptr<InputStream>> Open(const std::string& path,
                                                    int64_t offset) override {
    return OpenPlanned(path, {offset});
  }

  absl::StatusOr<std::unique_ptr<InputStream>> OpenPlanned(
      const std::string& path, const PlannedRead& read) override {
    std::string native = NativePath(path);
    ASSIGN_OR_RETURN(UniqueFd fd, OpenWithFreshLookups(native, kReadFlags));
    return ReadOpenFile(std::move(fd), std::move(native), read,
                        Copies::kAccepted);
  }

  absl::StatusOr<std::unique_ptr<OutputStream>> Create(
      const std::string& path) override {
    std::string native = NativePath(path);
    ASSIGN_OR_RETURN(UniqueFd fd, OpenEmptied(native));
    return WriteOpenFile(std::move(fd), std::move(native));
  }

  absl::StatusOr<std::unique_ptr<OutputStream>> CreateDraft(
      const std::string& path) override {
    const std::string native = NativePath(path);
    ASSIGN_OR_RETURN(UniqueFd fd, OpenEmptied(native));
    return WriteOpenFile(std::move(fd), native,
                         IsOnUnsharedDisk(native) ? kLargestSharedDraft : 0);
  }

  absl::Status MakeDirectory(const std::string& path) override {
    const std::string native = NativePath(path);
    return WithFreshLookups(native, [&] {
      return mkdir(native.c_str(), 0777) == 0 ? absl::OkStatus()
                                              : ErrnoError(native);
    });
  }

  absl::Status Rename(const std::string& from, const std::string& to) override {
    const std::string source = NativePath(from);
    const std::string target = NativePath(to);
    PrepareRename(source, target);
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
    PrepareRename(source, target);
    const int error =
        RenameIfAbsent(AT_FDCWD, source.c_str(), AT_FDCWD, target.c_str());
    return absl::ErrnoToStatus(
        error, absl::StrCat("cannot rename ", source, " to ", target));
  }

  absl::Status Exchange(const std::string& one,
                        const std::string& other) override {
    const std::string first = NativePath(one);
    const std::string second = NativePath(other);
    PrepareRename(first, second);
    const int error =
        ExchangeAt(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str());
    return absl::ErrnoToStatus(
        error, absl::StrCat("cannot exchange ", first, " and ", second));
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
    ASSIGN_OR_RETURN(const UniqueFd fd, OpenWithFreshLookups(native, O_RDONLY));
    return SyncWithOthers(fd, native);
  }

  absl::StatusOr<DraftSync> PrepareDraftSync(const std::string& path) override {
    const std::string native = NativePath(path);
    ASSIGN_OR_RETURN(const FileStatus draft, Stat(native));
    if (draft.length == 0 || draft.length > kLargestSharedDraft ||
        !IsOnUnsharedDisk(native)) {
      return DraftSync(absl::OkStatus);
    }
    ASSIGN_OR_RETURN(UniqueFd fd, OpenFile(native, kReadFlags));
    return DraftSync(
        [fd = std::move(fd), native] { return SyncSmallFile(fd, native); });
  }

 private:
  // The C library does not know **. The directory before the pattern's first
  // wildcard is qualified apart, since the current one's name is no pattern.
  absl::StatusOr<std::vector<std::string>> GlobAnyDepth(
      const std::string& pattern) {
    const size_t rest = pattern.rfind('/', pattern.find_first_of("*?[{\\")) + 1;
    const std::string root = Qualify(pattern.substr(0, rest) + ".");
    return GlobByListing(*this, std::string(absl::StripSuffix(root, "/")),
                         "/" + pattern.substr(rest));
  }
};

}  // namespace

FileSystem& LocalFileSystem() {
  static Local local;
  return local;
}

}  // namespace jobtracker
