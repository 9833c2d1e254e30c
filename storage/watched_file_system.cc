#include "storage/watched_file_system.h"

#include <string>
#include <utility>
#include <vector>

#include "base/status.h"

namespace jobtracker {
namespace {

class WatchedFileSystem final : public FileSystem {
 public:
  WatchedFileSystem(FileSystem& fs, std::function<absl::Status()> watcher)
      : fs_(fs), watcher_(std::move(watcher)) {}

  std::string Qualify(const std::string& path) override {
    return fs_.Qualify(path);
  }
  std::string NativePath(const std::string& path) override {
    return fs_.NativePath(path);
  }

  absl::StatusOr<FileStatus> Stat(const std::string& path) override {
    RETURN_IF_ERROR(watcher_());
    return fs_.Stat(path);
  }
  absl::StatusOr<std::vector<std::string>> List(
      const std::string& path) override {
    RETURN_IF_ERROR(watcher_());
    return fs_.List(path);
  }
  absl::StatusOr<std::vector<std::string>> Glob(
      const std::string& pattern) override {
    RETURN_IF_ERROR(watcher_());
    return fs_.Glob(pattern);
  }
  absl::StatusOr<FileIdentity> IdentityOf(const std::string& path,
                                          const FileStatus& status) override {
    RETURN_IF_ERROR(watcher_());
    return fs_.IdentityOf(path, status);
  }
  absl::StatusOr<std::vector<FileBlock>> Blocks(
      const std::string& path) override {
    RETURN_IF_ERROR(watcher_());
    return fs_.Blocks(path);
  }
  absl::StatusOr<std::unique_ptr<InputStream>> Open(const std::string& path,
                                                    int64_t offset) override {
    RETURN_IF_ERROR(watcher_());
    return fs_.Open(path, offset);
  }
  absl::StatusOr<std::unique_ptr<InputStream>> OpenPlanned(
      const std::string& path, const PlannedRead& read) override {
    RETURN_IF_ERROR(watcher_());
    return fs_.OpenPlanned(path, read);
  }
  absl::StatusOr<std::unique_ptr<OutputStream>> Create(
      const std::string& path) override {
    RETURN_IF_ERROR(watcher_());
    return fs_.Create(path);
  }
  absl::StatusOr<std::unique_ptr<OutputStream>> CreateDraft(
      const std::string& path) override {
    RETURN_IF_ERROR(watcher_());
    return fs_.CreateDraft(path);
  }
  absl::Status MakeDirectory(const std::string& path) override {
    RETURN_IF_ERROR(watcher_());
    return fs_.MakeDirectory(path);
  }
  absl::Status Rename(const std::string& from, const std::string& to) override {
    RETURN_IF_ERROR(watcher_());
    return fs_.Rename(from, to);
  }
  absl::Status RenameWithoutReplacing(const std::string& from,
                                      const std::string& to) override {
    RETURN_IF_ERROR(watcher_());
    return fs_.RenameWithoutReplacing(from, to);
  }
  absl::Status Exchange(const std::string& one,
                        const std::string& other) override {
    RETURN_IF_ERROR(watcher_());
    return fs_.Exchange(one, other);
  }
  absl::Status MakeDirectories(const std::string& path) override {
    RETURN_IF_ERROR(watcher_());
    return fs_.MakeDirectories(path);
  }
  absl::Status RemoveTree(const std::string& path) override {
    RETURN_IF_ERROR(watcher_());
    return fs_.RemoveTree(path);
  }
  absl::Status Sync(const std::string& path) override {
    RETURN_IF_ERROR(watcher_());
    return fs_.Sync(path);
  }
  absl::StatusOr<DraftSync> PrepareDraftSync(const std::string& path) override {
    RETURN_IF_ERROR(watcher_());
    return fs_.PrepareDraftSync(path);
  }
  void RemoveIfEmpty(const std::string& directory) override {
    if (watcher_().ok()) fs_.RemoveIfEmpty(directory);
  }

 private:
  FileSystem& fs_;
  const std::function<absl::Status()> watcher_;
};

}  // namespace

std::unique_ptr<FileSystem> Watch(FileSystem& fs,
                                  std::function<absl::Status()> watcher) {
  return std::make_unique<WatchedFileSystem>(fs, std::move(watcher));
}

}  // namespace jobtracker
