#include "worker/work_directory.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/random/random.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "base/status.h"

namespace jobtracker {
namespace {

std::string FileNameFor(std::string host) {
  constexpr size_t kMaxBytes = 100;
  std::ranges::replace_if(
      host,
      [](char c) { return !absl::ascii_isalnum(c) && c != '.' && c != '-'; },
      '_');
  return host.substr(0, kMaxBytes);
}

absl::StatusOr<std::string> ReadOrMakeId(const std::string& path,
                                         const std::string& host) {
  absl::StatusOr<std::string> stored = ReadFile(path);
  if (!absl::IsNotFound(stored.status())) return stored;
  const std::string id = absl::StrFormat(
      "%s-%012x", host, absl::Uniform<uint64_t>(absl::BitGen()) >> 16);
  RETURN_IF_ERROR(ReplaceFile(path, id));
  return id;
}

// Root works in `path`, so no one else may be able to put a link on its way.
absl::Status CheckIsRoots(const std::filesystem::path& path) {
  for (std::filesystem::path part = path;; part = part.parent_path()) {
    struct stat info = {};
    if (lstat(part.c_str(), &info) != 0) return ErrnoError(part.string());
    const bool is_guarded = (info.st_mode & (S_IWGRP | S_IWOTH)) == 0 ||
                            (part != path && (info.st_mode & S_ISVTX) != 0);
    if (info.st_uid != 0 || !is_guarded) {
      return absl::FailedPreconditionError(
          absl::StrCat(part.string(),
                       " must belong to root, and only root may write to it; "
                       "choose another --work-dir"));
    }
    if (part == part.root_path()) return absl::OkStatus();
  }
}

}  // namespace

absl::StatusOr<WorkDirectory> WorkDirectory::Claim(
    const std::string& root, const std::string& host,
    const std::optional<TaskUser>& user) {
  std::error_code ignored;
  const std::filesystem::path base = std::filesystem::weakly_canonical(
      std::filesystem::absolute(root, ignored), ignored);
  if (user) {
    RETURN_IF_ERROR(MakeDirectories(base, 0755));
    RETURN_IF_ERROR(CheckIsRoots(base));
  }
  const std::string name = FileNameFor(host);
  WorkDirectory claimed;
  std::string home;
  for (int number = 0; !claimed.lock.is_open(); ++number) {
    home = base / absl::StrCat("worker-", name, "-", number);
    RETURN_IF_ERROR(MakeDirectories(home, 0700));
    absl::StatusOr<UniqueFd> lock = LockFile(home + "/lock");
    if (absl::IsAlreadyExists(lock.status())) continue;
    ASSIGN_OR_RETURN(claimed.lock, std::move(lock));
  }
  ASSIGN_OR_RETURN(claimed.worker_id, ReadOrMakeId(home + "/id", name));
  if (user) {
    const std::string inner = absl::StrCat(home, "/user-", user->uid);
    RETURN_IF_ERROR(MakeDirectories(inner, 0700));
    if (chmod(home.c_str(), 0711) != 0 ||
        lchown(inner.c_str(), user->uid, user->gid) != 0) {
      return ErrnoError(inner);
    }
    home = inner;
  }
  claimed.attempts = home + "/attempts";
  claimed.jobs = home + "/jobs";
  claimed.map_outputs = home + "/shuffle";
  claimed.logs = home + "/logs";
  return claimed;
}

absl::Status WorkDirectory::Prepare() const {
  for (const std::string& path : {attempts, jobs, map_outputs})
    RETURN_IF_ERROR(RemoveTree(path));
  for (const std::string& path : {attempts, jobs, map_outputs, logs})
    RETURN_IF_ERROR(MakeDirectories(path));
  return absl::OkStatus();
}

}  // namespace jobtracker
