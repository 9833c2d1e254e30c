#include "storage/random_access_file.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "base/status.h"

namespace jobtracker {

RandomAccessFile::RandomAccessFile(FileSystem& fs, const std::string& path,
                                   const FileIdentity& identity)
    : RandomAccessFile(path, identity.length,
                       [&fs, path, identity](int64_t offset, int64_t length) {
                         return fs.OpenPlanned(
                             path, {offset, offset + length, identity,
                                    /*stops_at_expected_end=*/true});
                       }) {}

absl::Status RandomAccessFile::Read(
    int64_t offset, int64_t length,
    absl::FunctionRef<absl::Status(std::string)> take) {
  constexpr int64_t kPieceBytes = 256 << 10;
  if (stream_ == nullptr || !stream_->Seek(offset, length)) {
    ASSIGN_OR_RETURN(stream_, open_(offset, length));
  }
  while (length > 0) {
    ASSIGN_OR_RETURN(std::string piece,
                     stream_->ReadUpTo(std::min(length, kPieceBytes)));
    if (piece.empty()) return NotAsPlannedError(path_, "ends too soon");
    length -= std::ssize(piece);
    RETURN_IF_ERROR(take(std::move(piece)));
  }
  return absl::OkStatus();
}

absl::StatusOr<const FileFormat*> SettleFormat(const FileFormat& by_head,
                                               RandomAccessFile file) {
  // The last field of its postscript, which one byte follows.
  constexpr absl::string_view kMagic = "\x82\xf4\x03\x03ORC";
  constexpr int64_t kEndBytes = kMagic.size() + 1;
  if (file.length() < kEndBytes) return &by_head;
  std::string end;
  RETURN_IF_ERROR(file.Read(file.length() - kEndBytes, kEndBytes,
                            [&end](const std::string& piece) {
                              end += piece;
                              return absl::OkStatus();
                            }));
  return absl::StartsWith(end, kMagic) ? FindFormat(kOrcName) : &by_head;
}

}  // namespace jobtracker
