#include "storage/file_system.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"

namespace jobtracker {

absl::StatusOr<bool> FileSystem::Exists(const std::string& path) {
  const absl::Status status = Stat(path).status();
  if (status.ok() || absl::IsNotFound(status)) return status.ok();
  return status;
}

absl::StatusOr<std::string> FileSystem::ReadAll(const std::string& path,
                                                size_t max_size) {
  ASSIGN_OR_RETURN(const std::unique_ptr<InputStream> in, Open(path, 0));
  std::string content;
  std::array<char, 1 << 16> buffer;
  while (true) {
    ASSIGN_OR_RETURN(const size_t size, in->Read(buffer.data(), buffer.size()));
    if (size == 0) return content;
    if (content.size() + size > max_size) {
      return Invalid(path, ": larger than the limit of ",
                     FormatSize(static_cast<int64_t>(max_size)));
    }
    content.append(buffer.data(), size);
  }
}

absl::Status FileSystem::WriteAll(const std::string& path,
                                  absl::string_view content) {
  ASSIGN_OR_RETURN(const std::unique_ptr<OutputStream> out, Create(path));
  RETURN_IF_ERROR(out->Write(content));
  return out->Close();
}

absl::StatusOr<FileSystem*> FileSystemFor(absl::string_view path) {
  const size_t end = path.find("://");
  const absl::string_view scheme = path.substr(0, end);
  if (end == absl::string_view::npos || scheme == "file" ||
      !std::ranges::all_of(scheme, absl::ascii_isalnum)) {
    return &LocalFileSystem();
  }
  return absl::UnimplementedError(absl::StrCat(
      path, ": ", scheme, ":// is not supported; use a local or shared disk"));
}

std::string JoinPath(absl::string_view directory, absl::string_view name) {
  return absl::StrCat(absl::StripSuffix(directory, "/"), "/", name);
}

}  // namespace jobtracker
