// The interface to the storage that holds jobs' input and output.
//
// Paths have the form that storage/path.h describes. Errors name the path, and
// are kNotFound if it is missing.

#ifndef STORAGE_FILE_SYSTEM_H_
#define STORAGE_FILE_SYSTEM_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "splitmeta/file_identity.h"
#include "storage/path.h"

namespace jobtracker {

class InputStream {
 public:
  virtual ~InputStream() = default;
  // Returns 0 only at the end.
  virtual absl::StatusOr<size_t> Read(char* buffer, size_t size) = 0;

  // Goes to another range of its file, if that is quicker than opening it anew.
  virtual bool Seek(int64_t /*offset*/, int64_t /*length*/) { return false; }

  // Hands over the rest, until `take` returns an error.
  absl::Status ForEachPiece(
      absl::FunctionRef<absl::Status(absl::string_view)> take);
  absl::StatusOr<std::string> ReadRest(size_t max_size);
  // Reads into `buffer` until that has `least` bytes, or the stream ends.
  absl::StatusOr<size_t> ReadAtLeast(size_t least, std::span<char> buffer);
  // Fewer than `size` bytes only at the end.
  absl::StatusOr<std::string> ReadUpTo(size_t size);
};

class OutputStream {
 public:
  virtual ~OutputStream() = default;
  virtual absl::Status Write(absl::string_view bytes) = 0;
  // Returns once the bytes would survive a power cut.
  virtual absl::Status Close() = 0;
};

struct FileStatus {
  enum class Kind : uint8_t { kFile, kDirectory, kOther };

  Kind kind = Kind::kFile;
  int64_t length = 0;
  int64_t block_size = 0;  // Zero if it has no blocks of its own.
  bool is_link = false;    // If so, the other fields describe its target.
  // Zero where the file system does not tell.
  uint64_t inode = 0;
  int64_t modified_time_ns = 0;
};

struct DirectoryEntry {
  std::string name;
  // Set if the listing has told it.
  std::optional<FileStatus> status;
};

struct FileBlock {
  int64_t offset = 0;
  std::vector<std::string> hosts;
};

// The enumerators have the numbers that the API gives them.
enum class FindPurpose : uint8_t {
  // Hidden names are left out. A subdirectory or a special file is an error,
  // since skipping it would silently lose input.
  kJobInput,
  // The same, but the pattern may name a hidden file.
  kReading,
  // Every name, of any kind, with no identity.
  kListing,
};

struct FindOptions {
  FindPurpose purpose = FindPurpose::kJobInput;
  bool recursive = false;
  // Otherwise the directory of a job that has not succeeded is an error, as it
  // always is on node://.
  bool takes_unfinished_output = false;
  // How many files may be looked at at the same time.
  size_t threads = 1;
  // If set, a host that does not answer is passed over, and this is told why.
  std::function<void(const absl::Status&)> skip_missing_host;
};

struct FoundFile {
  std::string path;  // Qualified.
  FileStatus status;
  FileIdentity identity;
  std::vector<FileBlock> blocks;
};

using FoundFileSink = absl::FunctionRef<absl::Status(FoundFile)>;

// A read of a file that planning has seen.
struct PlannedRead {
  int64_t offset = 0;
  // About where the reader will stop. Nothing past that is fetched ahead.
  int64_t expected_end = INT64_MAX;
  // If set, the stream ends at this one's length. It fails with
  // kFailedPrecondition as soon as the file is another, or has been rewritten.
  std::optional<FileIdentity> identity;
  // The reader takes all bytes up to `expected_end`, and none after it.
  bool stops_at_expected_end = false;
};

// Makes a draft survive a power cut. See FileSystem::CreateDraft.
using DraftSync = absl::AnyInvocable<absl::Status()>;

// Thread-safe.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // The absolute path, with its scheme, that means the same on every machine.
  virtual std::string Qualify(const std::string& path) = 0;
  // The path as other programs expect it: a local one has no "file:".
  virtual std::string NativePath(const std::string& path) = 0;

  virtual absl::StatusOr<FileStatus> Stat(const std::string& path) = 0;
  // The names in a directory, sorted.
  virtual absl::StatusOr<std::vector<std::string>> List(
      const std::string& path) = 0;
  // The same, with each one's status if that costs nothing more.
  virtual absl::StatusOr<std::vector<DirectoryEntry>> ListEntries(
      const std::string& path);
  // The qualified paths that match `*`, `**`, `?`, `[]` and `{}`, sorted.
  virtual absl::StatusOr<std::vector<std::string>> Glob(
      const std::string& pattern) = 0;

  // Hands over the files that a file, a directory or a glob stands for, by
  // name. kNotFound means only that nothing matches.
  virtual absl::Status Find(const std::string& pattern,
                            const FindOptions& options, FoundFileSink take);

  // Of a regular file, which Stat has just described.
  virtual absl::StatusOr<FileIdentity> IdentityOf(const std::string& /*path*/,
                                                  const FileStatus& status) {
    return FileIdentity{status.length, status.inode, status.modified_time_ns};
  }
  // As Identify for each path, but it may be much quicker.
  virtual std::vector<absl::StatusOr<FileIdentity>> IdentifyAll(
      std::span<const std::string> paths);

  // Which hosts hold which parts of a file, by offset, if that is known.
  virtual absl::StatusOr<std::vector<FileBlock>> Blocks(
      const std::string& /*path*/) {
    return std::vector<FileBlock>();
  }

  virtual absl::StatusOr<std::unique_ptr<InputStream>> Open(
      const std::string& path, int64_t offset) = 0;
  virtual absl::StatusOr<std::unique_ptr<InputStream>> OpenPlanned(
      const std::string& path, const PlannedRead& read);

  // Fails if it is known beforehand that no job could make this directory.
  virtual absl::Status CheckOutputIsAllowed(const std::string& /*path*/) {
    return absl::OkStatus();
  }

  // Where a job must fetch a delegation token to use this file system, as in
  // Token.issuer of the API. Empty unless it is known to need one.
  virtual std::string TokenIssuerName() { return ""; }

  // These five never make a missing parent. Committing output relies on that.
  virtual absl::StatusOr<std::unique_ptr<OutputStream>> Create(
      const std::string& path) = 0;
  // As Create, for a task's part. If that is small, Close may leave it to
  // PrepareDraftSync to make it survive a power cut, so that many can share one
  // sync.
  virtual absl::StatusOr<std::unique_ptr<OutputStream>> CreateDraft(
      const std::string& path) {
    return Create(path);
  }
  // kAlreadyExists if there is anything at `path`.
  virtual absl::Status MakeDirectory(const std::string& path) = 0;
  // Atomic. Replaces a file, or an empty directory, at `to`.
  virtual absl::Status Rename(const std::string& from,
                              const std::string& to) = 0;
  // kAlreadyExists if there is anything at `to`. On NFS a file has both names
  // for a moment.
  virtual absl::Status RenameWithoutReplacing(const std::string& from,
                                              const std::string& to) = 0;

  // Swaps two directories atomically. kUnimplemented where that cannot be done,
  // as on NFS and HDFS.
  virtual absl::Status Exchange(const std::string& /*one*/,
                                const std::string& /*other*/) {
    return absl::UnimplementedError("cannot exchange two directories");
  }

  virtual absl::Status MakeDirectories(const std::string& path) = 0;
  // A missing path is no error.
  virtual absl::Status RemoveTree(const std::string& path) = 0;
  virtual void RemoveIfEmpty(const std::string& directory) = 0;
  // Makes a file, or the renames into a directory, survive a power cut.
  virtual absl::Status Sync(const std::string& path) = 0;
  // For a draft that has just been closed, perhaps by another process. The
  // result keeps it open until it is called, since the kernel may forget that
  // writing a file has failed while nobody has that open.
  virtual absl::StatusOr<DraftSync> PrepareDraftSync(
      const std::string& /*path*/) {
    return DraftSync(absl::OkStatus);
  }

  absl::StatusOr<bool> Exists(const std::string& path);
  // Fails for anything but a regular file.
  absl::StatusOr<FileIdentity> Identify(const std::string& path);
  absl::StatusOr<std::string> ReadAll(const std::string& path, size_t max_size);
  absl::Status WriteAll(const std::string& path, absl::string_view content);
  // Like MakeDirectories, but makes each directory inside the directory `fence`
  // and renames it into place. Removing `fence` therefore stops the caller from
  // making any more.
  absl::Status MakeDirectoriesVia(const std::string& fence,
                                  const std::string& path);
};

// By these words, a client knows NotAsPlannedError in a job's failure.
inline constexpr absl::string_view kNotAsPlanned =
    " is not the file that the job was planned with";

// The error for a file that is not as planned. `how` is such as "is shorter".
absl::Status NotAsPlannedError(absl::string_view path, absl::string_view how);

// The error for a host that does not answer for its files. That is no fault of
// the job's, and may pass.
absl::Status HostOutOfReachError(absl::string_view message);
bool IsHostOutOfReach(const absl::Status& status);

FileSystem& LocalFileSystem();

}  // namespace jobtracker

#endif  // STORAGE_FILE_SYSTEM_H_
