// A job's files, kept in the store in chunks so that any tracker can serve any
// part of one.

#ifndef SERVER_STORE_JOB_FILES_H_
#define SERVER_STORE_JOB_FILES_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/store/store.h"
#include "splitmeta/ids.h"

namespace jobtracker {

// Writes files of a job, under their stored names.
class JobFilesWriter {
 public:
  JobFilesWriter(Store& store, const JobId& job) : store_(store), job_(job) {}

  // Call it first for a job that is not yet accepted. Its files are then
  // eventually deleted, unless it is.
  void MarkAsUpload();

  // Append all of one file and call EndFile before starting the next.
  absl::Status Append(absl::string_view name, absl::string_view data);
  void EndFile(absl::string_view name);
  absl::Status Flush();

 private:
  Store& store_;
  const JobId job_;
  std::string chunk_;
  int64_t next_chunk_ = 0;
  WriteBatch batch_;
};

// Part of the store's format. A file's last chunk is shorter, if need be empty.
inline constexpr int64_t kFileChunkBytes = 64 << 10;

// Null for a chunk that does not exist.
using FileChunk = std::shared_ptr<const std::string>;

absl::StatusOr<FileChunk> ReadJobFileChunk(Store& store, const JobId& job,
                                           absl::string_view name,
                                           int64_t index);

struct FilePiece {
  std::string data;
  bool end_of_file = false;
};

// Returns `length` bytes from `offset` on, or all that the file has left. A
// `length` of 0 means up to the end of a chunk. `read_chunk` gives the file's
// chunks by index. kNotFound if the file has no such part.
absl::StatusOr<FilePiece> JoinJobFileChunks(
    const JobId& job, absl::string_view name, int64_t offset, int64_t length,
    absl::FunctionRef<absl::StatusOr<FileChunk>(int64_t)> read_chunk);

// The same for a `length` of 0, straight from the store.
absl::StatusOr<FilePiece> ReadJobFilePiece(Store& store, const JobId& job,
                                           absl::string_view name,
                                           int64_t offset);

absl::StatusOr<std::string> ReadJobFile(Store& store, const JobId& job,
                                        absl::string_view name);

}  // namespace jobtracker

#endif  // SERVER_STORE_JOB_FILES_H_
