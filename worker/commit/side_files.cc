#include "worker/commit/side_files.h"

#include <vector>

#include "base/status.h"

namespace jobtracker {
namespace {

absl::Status UploadFile(const std::string& from, FileSystem& fs,
                        const std::string& to) {
  ASSIGN_OR_RETURN(const auto in, LocalFileSystem().Open(from, 0));
  ASSIGN_OR_RETURN(const auto out, fs.Create(to));
  RETURN_IF_ERROR(in->ForEachPiece(
      [&out](absl::string_view piece) { return out->Write(piece); }));
  return out->Close();
}

}  // namespace

absl::Status UploadSideFiles(const std::string& from, FileSystem& fs,
                             const std::string& to) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names,
                   LocalFileSystem().List(from));
  for (const std::string& name : names) {
    const std::string source = JoinPath(from, name);
    const std::string target = JoinPath(to, name);
    ASSIGN_OR_RETURN(const FileStatus status, LocalFileSystem().Stat(source));
    if (status.is_link || status.kind == FileStatus::Kind::kOther) {
      return Invalid(
          "the side file ", name,
          " is a link or a special file, which node:// does not take");
    }
    if (status.kind == FileStatus::Kind::kFile) {
      RETURN_IF_ERROR(UploadFile(source, fs, target));
    } else {
      RETURN_IF_ERROR(fs.MakeDirectory(target));
      RETURN_IF_ERROR(UploadSideFiles(source, fs, target));
    }
  }
  return absl::OkStatus();
}

}  // namespace jobtracker
