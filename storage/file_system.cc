#include "storage/file_system.h"

#include <array>

#include "base/status.h"
#include "base/text.h"

namespace jobtracker {

absl::StatusOr<std::string> InputStream::ReadRest(size_t max_size) {
  std::string content;
  std::array<char, 1 << 16> buffer;
  while (true) {
    ASSIGN_OR_RETURN(const size_t size, Read(buffer.data(), buffer.size()));
    if (size == 0) return content;
    if (content.size() + size > max_size) {
      return Invalid("larger than the limit of ",
                     FormatSize(static_cast<int64_t>(max_size)));
    }
    content.append(buffer.data(), size);
  }
}

absl::StatusOr<bool> FileSystem::Exists(const std::string& path) {
  const absl::Status status = Stat(path).status();
  if (status.ok() || absl::IsNotFound(status)) return status.ok();
  return status;
}

absl::StatusOr<std::string> FileSystem::ReadAll(const std::string& path,
                                                size_t max_size) {
  ASSIGN_OR_RETURN(const std::unique_ptr<InputStream> in, Open(path, 0));
  absl::StatusOr<std::string> content = in->ReadRest(max_size);
  if (absl::IsInvalidArgument(content.status())) {
    return Annotate(path, content.status());
  }
  return content;
}

absl::Status FileSystem::WriteAll(const std::string& path,
                                  absl::string_view content) {
  ASSIGN_OR_RETURN(const std::unique_ptr<OutputStream> out, Create(path));
  RETURN_IF_ERROR(out->Write(content));
  return out->Close();
}

absl::Status FileSystem::MakeDirectoriesVia(const std::string& fence,
                                            const std::string& path) {
  ASSIGN_OR_RETURN(const bool exists, Exists(path));
  if (exists) return absl::OkStatus();
  RETURN_IF_ERROR(MakeDirectoriesVia(fence, ParentOf(path)));
  const std::string made = JoinPath(fence, "_temporary-directory");
  // It exists if an earlier call was interrupted before the rename.
  const absl::Status created = MakeDirectory(made);
  if (!absl::IsAlreadyExists(created)) RETURN_IF_ERROR(created);
  const absl::Status renamed = RenameWithoutReplacing(made, path);
  if (renamed.ok()) return renamed;
  RemoveIfEmpty(made);
  // Someone else has made it meanwhile.
  return absl::IsAlreadyExists(renamed) ? absl::OkStatus() : renamed;
}

}  // namespace jobtracker
