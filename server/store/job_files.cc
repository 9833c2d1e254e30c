#include "server/store/job_files.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "server/store/low_priority.h"
#include "server/store/records.h"

namespace jobtracker {
namespace {

// Small enough that the scheduler's own writes do not wait long behind it.
constexpr size_t kChunksPerWrite = 32;

}  // namespace

void JobFilesWriter::MarkAsUpload() {
  batch_.puts.push_back({records::UploadKey(job_), ""});
}

absl::Status JobFilesWriter::Append(absl::string_view name,
                                    absl::string_view data) {
  while (!data.empty()) {
    const absl::string_view piece =
        data.substr(0, kFileChunkBytes - chunk_.size());
    chunk_.append(piece.data(), piece.size());
    data.remove_prefix(piece.size());
    if (chunk_.size() == kFileChunkBytes) {
      batch_.puts.push_back({records::FileKey(job_, name, next_chunk_++),
                             std::exchange(chunk_, {})});
    }
    if (batch_.puts.size() >= kChunksPerWrite) RETURN_IF_ERROR(Flush());
  }
  return absl::OkStatus();
}

void JobFilesWriter::EndFile(absl::string_view name) {
  batch_.puts.push_back(
      {records::FileKey(job_, name, std::exchange(next_chunk_, 0)),
       std::exchange(chunk_, {})});
}

absl::Status JobFilesWriter::Flush() {
  batch_.can_wait = true;
  const WriteBatch batch = std::exchange(batch_, {});
  return Annotate("cannot store the job",
                  AtLowPriority(batch.puts.size() * kFileChunkBytes,
                                [&] { return store_.Write(batch); }));
}

absl::StatusOr<FileChunk> ReadJobFileChunk(Store& store, const JobId& job,
                                           absl::string_view name,
                                           int64_t index) {
  ASSIGN_OR_RETURN(std::optional<std::string> chunk,
                   store.Get(records::FileKey(job, name, index)));
  if (!chunk) return nullptr;
  return std::make_shared<const std::string>(*std::move(chunk));
}

absl::StatusOr<FilePiece> JoinJobFileChunks(
    const JobId& job, absl::string_view name, int64_t offset, int64_t length,
    absl::FunctionRef<absl::StatusOr<FileChunk>(int64_t)> read_chunk) {
  FilePiece piece;
  while (true) {
    const int64_t position = offset + std::ssize(piece.data);
    const int64_t start = position % kFileChunkBytes;
    ASSIGN_OR_RETURN(const FileChunk chunk,
                     read_chunk(position / kFileChunkBytes));
    if (chunk == nullptr || position < 0 || start > std::ssize(*chunk)) {
      return absl::NotFoundError(absl::StrCat("the store has no byte ",
                                              position, " of ", ToString(job),
                                              "/", name));
    }
    const int64_t available = std::ssize(*chunk) - start;
    const int64_t taken =
        length == 0 ? available
                    : std::min(available, length - std::ssize(piece.data));
    piece.data.append(*chunk, start, taken);
    piece.end_of_file =
        taken == available && std::ssize(*chunk) < kFileChunkBytes;
    // After a full chunk, only the next one tells whether the file has ended.
    if (length == 0 || piece.end_of_file || taken < available) return piece;
  }
}

absl::StatusOr<FilePiece> ReadJobFilePiece(Store& store, const JobId& job,
                                           absl::string_view name,
                                           int64_t offset) {
  return JoinJobFileChunks(job, name, offset, /*length=*/0, [&](int64_t index) {
    return ReadJobFileChunk(store, job, name, index);
  });
}

absl::StatusOr<std::string> ReadJobFile(Store& store, const JobId& job,
                                        absl::string_view name) {
  std::string content;
  while (true) {
    ASSIGN_OR_RETURN(const FilePiece piece,
                     ReadJobFilePiece(store, job, name, std::ssize(content)));
    content += piece.data;
    if (piece.end_of_file) return content;
  }
}

}  // namespace jobtracker
