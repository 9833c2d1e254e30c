#include "storage/disk/shared_sync.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "absl/functional/function_ref.h"
#include "base/mutex.h"
#include "base/status.h"
#include "storage/disk/disk_file.h"

namespace jobtracker {
namespace {

// Syncing a whole disk also writes out what other programs have left unsynced.
// So it pays only for several files, and if there is little of that.
constexpr int kFewestFilesForDiskSync = 3;
constexpr int64_t kMostDirtyBytesForEachFile = 2 << 20;

class SyncGroups {
 public:
  // A disk, and a file's inode there or zero.
  using Key = std::pair<dev_t, ino_t>;

  // Waits for the key's running sync to end. Then the first thread of the group
  // that has gathered calls `sync` with the group's size. All get its result.
  absl::Status Join(Key key, absl::FunctionRef<absl::Status(int)> sync) {
    mutex_.lock();
    std::shared_ptr<Group>& latest = latest_[key];
    std::shared_ptr<Group> earlier;
    if (latest == nullptr || latest->has_begun) {
      earlier = std::exchange(latest, std::make_shared<Group>());
    }
    const std::shared_ptr<Group> group = latest;
    if (++group->size == 1) {
      while (earlier && !earlier->has_ended) earlier->ended.wait(mutex_);
      group->has_begun = true;
      mutex_.unlock();
      absl::Status result = sync(group->size);
      mutex_.lock();
      group->result = std::move(result);
      group->has_ended = true;
      if (latest == group) latest_.erase(key);
      group->ended.notify_all();
    }
    while (!group->has_ended) group->ended.wait(mutex_);
    mutex_.unlock();
    return group->result;
  }

 private:
  struct Group {
    int size = 0;
    // No thread joins from then on: the sync might miss what it has written.
    bool has_begun = false;
    bool has_ended = false;
    absl::Status result;
    CondVar ended;
  };

  Mutex mutex_;
  std::map<Key, std::shared_ptr<Group>> latest_ ABSL_GUARDED_BY(mutex_);
};

SyncGroups& Groups() {
  static auto& groups = *new SyncGroups;
  return groups;
}

// What the whole machine has yet to write to its disks.
int64_t DirtyBytes() {
  const std::string memory = ReadFile("/proc/meminfo").value_or("");
  const size_t line = memory.find("\nDirty:");
  if (line == std::string::npos) return INT64_MAX;
  return std::strtoll(&memory[line + sizeof("Dirty:")], nullptr, 10) << 10;
}

}  // namespace

absl::Status SyncWithOthers(const UniqueFd& file, const std::string& path) {
  struct stat info = {};
  if (fstat(file.get(), &info) != 0) return ErrnoError(path);
  return Groups().Join({info.st_dev, info.st_ino},
                       [&](int) { return SyncOpenFile(file, path); });
}

absl::Status SyncSmallFile(const UniqueFd& file, const std::string& path) {
  struct stat info = {};
  if (fstat(file.get(), &info) != 0) return ErrnoError(path);
  const auto sync_alone = [&] {
    return fdatasync(file.get()) == 0 ? absl::OkStatus() : ErrnoError(path);
  };
  std::optional<absl::Status> own;
  const absl::Status of_disk = Groups().Join({info.st_dev, 0}, [&](int files) {
    if (files >= kFewestFilesForDiskSync &&
        DirtyBytes() <= files * kMostDirtyBytesForEachFile) {
      return syncfs(file.get()) == 0 ? absl::OkStatus() : ErrnoError(path);
    }
    own = sync_alone();
    return absl::CancelledError("each file is to be synced alone");
  });
  // The disk's sync may also have failed over a file that is none of ours.
  if (!of_disk.ok()) return own ? *own : sync_alone();
  // This has nothing left to wait for, but tells if writing the file has
  // failed.
  return sync_file_range(file.get(), 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE) == 0
             ? absl::OkStatus()
             : ErrnoError(path);
}

}  // namespace jobtracker
