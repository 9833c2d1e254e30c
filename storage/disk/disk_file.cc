#include "storage/disk/disk_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <optional>
#include <utility>

#include "base/status.h"

namespace jobtracker {
namespace {

absl::StatusOr<FileStatus> StatOpenFile(const UniqueFd& file,
                                        const std::string& path) {
  struct stat info = {};
  if (fstat(file.get(), &info) != 0) return ErrnoError(path);
  return StatusOf(info, /*is_link=*/false);
}

// The sample holds the file's head, which is put in `head` if that is not null.
absl::StatusOr<uint32_t> SampleCrc32(const UniqueFd& file,
                                     const std::string& path,
                                     const FileIdentity& identity,
                                     std::string* head = nullptr) {
  const int64_t size = identity.sample_size;
  const int64_t front = size >= identity.length ? size : size / 2;
  uLong crc = 0;
  std::array<Bytef, 32 << 10> buffer;
  for (auto [at, end] : {std::pair<int64_t, int64_t>(0, front),
                         {identity.length - (size - front), identity.length}}) {
    while (at < end) {
      const ssize_t count =
          TEMP_FAILURE_RETRY(pread(file.get(), buffer.data(),
                                   std::min(end - at, std::ssize(buffer)), at));
      if (count < 0) return ErrnoError(path);
      if (count == 0) break;
      if (head != nullptr && head->size() < kHeadBytes) {
        head->append(buffer.begin(),
                     buffer.begin() + std::min<size_t>(count, kHeadBytes));
      }
      crc = crc32(crc, buffer.data(), count);
      at += count;
    }
  }
  return static_cast<uint32_t>(crc);
}

// How a file whose sample matches differs from the plan. Empty if it is the
// same, or has only grown.
absl::string_view DifferenceFrom(const FileIdentity& planned,
                                 const FileStatus& file, Copies copies) {
  const bool has_grown = file.length > planned.length;
  if (planned.inode == 0) return has_grown ? "is longer" : "";
  const bool is_untouched = planned.sample_size >= planned.length ||
                            file.modified_time_ns == planned.modified_time_ns;
  if (file.inode == planned.inode) {
    return has_grown || is_untouched ? "" : "has been modified";
  }
  if (copies == Copies::kRefused || has_grown) {
    return "has been rotated or replaced";
  }
  return is_untouched ? ""
                      : "has been replaced, or is a copy with another time of "
                        "modification (`rsync -a` keeps that)";
}

class DiskInput final : public InputStream {
 public:
  DiskInput(UniqueFd file, std::string path, const PlannedRead& read,
            Copies copies)
      : file_(std::move(file)),
        path_(std::move(path)),
        planned_(read.identity),
        copies_(copies),
        offset_(read.offset) {}

  absl::StatusOr<size_t> Read(char* buffer, size_t size) override {
    if (planned_) {
      size = std::min<size_t>(size,
                              std::max<int64_t>(planned_->length - offset_, 0));
      if (size == 0) return 0;
    }
    // This also rejects a named pipe.
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(file_.get(), buffer, size, offset_));
    if (count < 0) return ErrnoError(path_);
    offset_ += count;
    // A log may be emptied, and filled again, while it is open.
    RETURN_IF_ERROR(CheckIsAsPlanned());
    if (planned_ && count == 0) {
      return NotAsPlannedError(path_, "ends too soon");
    }
    return count;
  }

  bool Seek(int64_t offset, int64_t /*length*/) override {
    offset_ = offset;
    return true;
  }

  absl::Status CheckIsAsPlanned() {
    if (!planned_) return absl::OkStatus();
    ASSIGN_OR_RETURN(const FileStatus now, StatOpenFile(file_, path_));
    const std::pair version(now.length, now.modified_time_ns);
    if (version == checked_version_) return absl::OkStatus();
    if (now.length < planned_->length) {
      return NotAsPlannedError(
          path_, absl::StrCat("has ", now.length, " bytes, and had ",
                              planned_->length));
    }
    ASSIGN_OR_RETURN(const uint32_t crc, SampleCrc32(file_, path_, *planned_));
    const absl::string_view difference =
        crc == planned_->sample_crc32 ? DifferenceFrom(*planned_, now, copies_)
                                      : "has other content";
    if (!difference.empty()) return NotAsPlannedError(path_, difference);
    checked_version_ = version;
    return absl::OkStatus();
  }

 private:
  const UniqueFd file_;
  const std::string path_;
  const std::optional<FileIdentity> planned_;
  const Copies copies_;
  int64_t offset_;
  // The length and the time of modification at the last check that passed.
  std::optional<std::pair<int64_t, int64_t>> checked_version_;
};

class DiskOutput final : public OutputStream {
 public:
  DiskOutput(UniqueFd file, std::string path, int64_t most_unsynced)
      : file_(std::move(file)),
        path_(std::move(path)),
        most_unsynced_(most_unsynced) {}

  absl::Status Write(absl::string_view bytes) override {
    constexpr int64_t kWritebackBytes = 2 << 20;
    RETURN_IF_ERROR(Annotate(path_, WriteAll(file_.get(), bytes)));
    size_ += std::ssize(bytes);
    // The disk works while the rest is made, so Close has little to wait for.
    if (size_ - written_back_ >= kWritebackBytes) {
      sync_file_range(file_.get(), written_back_, kWritebackBytes,
                      SYNC_FILE_RANGE_WRITE);
      written_back_ += kWritebackBytes;
    }
    return absl::OkStatus();
  }

  absl::Status Close() override {
    if (size_ > most_unsynced_ && fdatasync(file_.get()) != 0)
      return ErrnoError(path_);
    file_.Close();
    return absl::OkStatus();
  }

 private:
  UniqueFd file_;
  const std::string path_;
  const int64_t most_unsynced_;
  int64_t size_ = 0;
  int64_t written_back_ = 0;
};

}  // namespace

FileStatus StatusOf(const struct stat& info, bool is_link) {
  FileStatus status = {
      .kind = FileStatus::Kind::kOther,
      .length = info.st_size,
      .is_link = is_link,
      .inode = info.st_ino,
      // It is only compared, so it may wrap around.
      .modified_time_ns = static_cast<int64_t>(
          static_cast<uint64_t>(info.st_mtim.tv_sec) * 1'000'000'000 +
          info.st_mtim.tv_nsec)};
  if (S_ISREG(info.st_mode)) status.kind = FileStatus::Kind::kFile;
  if (S_ISDIR(info.st_mode)) status.kind = FileStatus::Kind::kDirectory;
  return status;
}

bool IsOnUnsharedDisk(const std::string& native_path) {
  constexpr uint32_t kZfsMagic = 0x2fc12fc1;
  constexpr auto kUnshared = std::to_array<uint32_t>(
      {BTRFS_SUPER_MAGIC, EXT4_SUPER_MAGIC, F2FS_SUPER_MAGIC,
       OVERLAYFS_SUPER_MAGIC, TMPFS_MAGIC, XFS_SUPER_MAGIC, kZfsMagic});
  struct statfs disk = {};
  return statfs(native_path.c_str(), &disk) == 0 &&
         std::ranges::count(kUnshared, static_cast<uint32_t>(disk.f_type)) > 0;
}

absl::StatusOr<FileIdentity> IdentifyOpenFile(const UniqueFd& file,
                                              const std::string& path,
                                              int32_t sample_size) {
  ASSIGN_OR_RETURN(const FileStatus status, StatOpenFile(file, path));
  if (status.kind != FileStatus::Kind::kFile) {
    return Invalid(path, " is not a regular file");
  }
  FileIdentity identity = {
      status.length, status.inode, status.modified_time_ns,
      static_cast<int32_t>(std::min<int64_t>(sample_size, status.length))};
  std::string head;
  ASSIGN_OR_RETURN(identity.sample_crc32,
                   SampleCrc32(file, path, identity, &head));
  identity.format = &DetectFormat(head, path);
  return identity;
}

absl::StatusOr<std::unique_ptr<InputStream>> ReadOpenFile(
    UniqueFd file, std::string path, const PlannedRead& read, Copies copies) {
  constexpr int32_t kMaxSampleSize = 1 << 20;
  if (read.identity &&
      (read.identity->sample_size < 0 ||
       read.identity->sample_size >
           std::min<int64_t>(read.identity->length, kMaxSampleSize))) {
    return Invalid(path, ": its identity in the plan is damaged");
  }
  // Through /proc, a job could read the worker's own memory and environment.
  if (struct statfs disk = {};
      fstatfs(file.get(), &disk) == 0 && disk.f_type == PROC_SUPER_MAGIC) {
    return absl::PermissionDeniedError(path + ": files of /proc are no input");
  }
  auto input = std::make_unique<DiskInput>(std::move(file), std::move(path),
                                           read, copies);
  RETURN_IF_ERROR(input->CheckIsAsPlanned());
  return input;
}

std::unique_ptr<OutputStream> WriteOpenFile(UniqueFd file, std::string path,
                                            int64_t most_unsynced) {
  return std::make_unique<DiskOutput>(std::move(file), std::move(path),
                                      most_unsynced);
}

absl::Status SyncOpenFile(const UniqueFd& file, const std::string& path) {
  // Some network file systems do not support fsync here.
  if (fsync(file.get()) != 0 && errno != EINVAL) return ErrnoError(path);
  return absl::OkStatus();
}

int RenameIfAbsent(int from_directory, const char* from, int to_directory,
                   const char* to) {
  if (renameat2(from_directory, from, to_directory, to, RENAME_NOREPLACE) ==
      0) {
    return 0;
  }
  if (errno != EINVAL) return errno;
  // NFS does not support that flag, but a hard link never replaces either.
  if (linkat(from_directory, from, to_directory, to, 0) == 0) {
    return unlinkat(from_directory, from, 0) == 0 ? 0 : errno;
  }
  // A directory cannot be hard-linked, but a rename replaces only an empty one.
  if (struct stat info = {};
      fstatat(to_directory, to, &info, AT_SYMLINK_NOFOLLOW) == 0) {
    return EEXIST;
  }
  if (renameat(from_directory, from, to_directory, to) == 0) return 0;
  return errno == ENOTEMPTY ? EEXIST : errno;
}

int ExchangeAt(int one_directory, const char* one, int other_directory,
               const char* other) {
  if (renameat2(one_directory, one, other_directory, other, RENAME_EXCHANGE) ==
      0) {
    return 0;
  }
  return errno == EINVAL ? ENOSYS : errno;
}

}  // namespace jobtracker
