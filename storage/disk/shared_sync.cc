#include "storage/disk/shared_sync.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <thread>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "base/clock.h"
#include "base/mutex.h"
#include "base/status.h"
#include "storage/disk/disk_file.h"

namespace jobtracker {
namespace {

// Syncing a whole disk also writes out what other programs have left unsynced.
// So it pays only if there is little of that.
constexpr int64_t kMostUnwrittenBytesForEachFile = 2 << 20;

// If threads have shared a sync this lately, more are likely to come. The next
// sync then waits a little for them.
constexpr Duration kLongestGap = std::chrono::milliseconds(100);
constexpr Duration kGatherTime = std::chrono::milliseconds(5);

class SyncGroups {
 public:
  // A disk, and a file's inode there or zero.
  using Key = std::pair<dev_t, ino_t>;
  // Nothing means that no sync was made for the group.
  using Result = std::optional<absl::Status>;

  // Waits for the key's running sync to end. Then the first thread of the group
  // that has gathered calls `sync` with the group's size. All get its result.
  Result Join(Key key, absl::FunctionRef<Result(int)> sync) {
    const auto [group, is_first] = Enter(key);
    if (!is_first) {
      group->ended.wait();
      return group->result;
    }
    const absl::Cleanup end = [this, key, &own = *group] { End(key, own); };
    if (const auto earlier = std::move(group->earlier)) earlier->ended.wait();
    if (WasSharedLately(key)) std::this_thread::sleep_for(kGatherTime);
    group->result = sync(Begin(key, *group));
    return group->result;
  }

 private:
  struct Group {
    // The one whose sync was running when this was made, if any.
    std::shared_ptr<Group> earlier;
    int size = 1;
    // No thread joins from then on: the sync might miss what it has written.
    bool has_begun = false;
    Result result;
    // With a condition variable, all would wake only to queue for the mutex.
    std::promise<void> end;
    const std::shared_future<void> ended = end.get_future();
  };

  // Also returns whether the caller is the group's first thread.
  std::pair<std::shared_ptr<Group>, bool> Enter(Key key) {
    const MutexLock lock(mutex_);
    std::shared_ptr<Group>& latest = latest_[key];
    if (latest != nullptr && !latest->has_begun) {
      ++latest->size;
      return {latest, false};
    }
    std::shared_ptr<Group> earlier =
        std::exchange(latest, std::make_shared<Group>());
    latest->earlier = std::move(earlier);
    return {latest, true};
  }

  bool WasSharedLately(Key key) {
    const MutexLock lock(mutex_);
    return key == last_shared_ && Now() - last_shared_at_ < kLongestGap;
  }

  // Returns the group's size.
  int Begin(Key key, Group& group) {
    const MutexLock lock(mutex_);
    group.has_begun = true;
    if (group.size > 1) {
      last_shared_ = key;
      last_shared_at_ = Now();
    }
    return group.size;
  }

  void End(Key key, Group& group) {
    if (const MutexLock lock(mutex_); latest_.at(key).get() == &group) {
      latest_.erase(key);
    }
    group.end.set_value();
  }

  Mutex mutex_;
  std::map<Key, std::shared_ptr<Group>> latest_ ABSL_GUARDED_BY(mutex_);
  Key last_shared_ ABSL_GUARDED_BY(mutex_);
  Time last_shared_at_ ABSL_GUARDED_BY(mutex_);
};

// What the whole machine has yet to write to its disks, or is writing.
int64_t UnwrittenBytes() {
  const std::string memory = ReadFile("/proc/meminfo").value_or("");
  int64_t kibibytes = 0;
  for (const std::string name : {"\nDirty:", "\nWriteback:"}) {
    const size_t line = memory.find(name);
    if (line == std::string::npos) return INT64_MAX;
    kibibytes += std::strtoll(&memory[line + name.size()], nullptr, 10);
  }
  return kibibytes << 10;
}

// Whether the file can tell, after its disk's sync, if writing it has failed.
// On overlayfs and ZFS it cannot.
bool KeepsOwnErrors(const UniqueFd& file) {
  struct statfs disk = {};
  return fstatfs(file.get(), &disk) == 0 &&
         (disk.f_type == EXT4_SUPER_MAGIC || disk.f_type == XFS_SUPER_MAGIC ||
          disk.f_type == BTRFS_SUPER_MAGIC);
}

}  // namespace

absl::Status SyncWithOthers(const UniqueFd& file, const std::string& path) {
  static auto& groups = *new SyncGroups;
  struct stat info = {};
  if (fstat(file.get(), &info) != 0) return ErrnoError(path);
  const auto sync = [&] { return SyncOpenFile(file, path); };
  const SyncGroups::Result shared =
      groups.Join({info.st_dev, info.st_ino}, [&](int) { return sync(); });
  return shared ? *shared : sync();
}

absl::Status SyncSmallFile(const UniqueFd& file, const std::string& path) {
  static auto& groups = *new SyncGroups;
  const auto check = [&path](int result) {
    return result == 0 ? absl::OkStatus() : ErrnoError(path);
  };
  if (!KeepsOwnErrors(file)) return check(fdatasync(file.get()));
  struct stat info = {};
  RETURN_IF_ERROR(check(fstat(file.get(), &info)));
  // A file's error is reported only once, so this result is final.
  std::optional<absl::Status> synced_alone;
  const SyncGroups::Result shared =
      groups.Join({info.st_dev, 0}, [&](int files) -> SyncGroups::Result {
        if (files == 1) {
          synced_alone = check(fdatasync(file.get()));
        } else if (UnwrittenBytes() <= files * kMostUnwrittenBytesForEachFile) {
          return check(syncfs(file.get()));
        }
        return std::nullopt;
      });
  if (synced_alone) return *synced_alone;
  // The disk's sync may have failed over a file that is none of ours.
  if (!shared || !shared->ok()) return check(fdatasync(file.get()));
  // This has nothing left to wait for, but reports the file's own errors.
  return check(sync_file_range(file.get(), 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE));
}

}  // namespace jobtracker
