#include "client/planning/input_files.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/status.h"
#include "storage/file_system.h"

namespace jobtracker {

std::string WarnOfSkippedHost(const absl::Status& why) {
  return absl::StrCat("going on without a host's files: ", why.message());
}

bool LooksBinary(absl::string_view path) {
  return std::ranges::any_of(
      std::array{".xz", ".tgz", ".zip", ".lzo", ".lzo_deflate", ".7z",
                 ".parquet", ".orc", ".avro"},
      [path](const char* suffix) {
        return absl::EndsWithIgnoreCase(path, suffix);
      });
}

absl::StatusOr<std::vector<InputFile>> ListInputFiles(
    FileSystems& file_systems, std::span<const std::string> inputs,
    const FindOptions& options) {
  std::vector<InputFile> files;
  const auto add = [&files](FoundFile found) {
    InputFile& file =
        files.emplace_back(InputFile{.path = std::move(found.path),
                                     .length = found.status.length,
                                     .block_size = found.status.block_size,
                                     .identity = found.identity});
    for (FileBlock& block : found.blocks) {
      file.blocks.push_back({block.offset, std::move(block.hosts)});
    }
    return absl::OkStatus();
  };
  for (const std::string& input : inputs) {
    if (input.empty()) return Invalid("an input path is empty");
    ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(input));
    RETURN_IF_ERROR(fs->Find(input, options, add));
  }
  return files;
}

}  // namespace jobtracker
