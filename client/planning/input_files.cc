#include "client/planning/input_files.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/status.h"
#include "splitmeta/hadoop_keys.h"
#include "storage/file_system.h"

namespace jobtracker {
namespace {

// `depth` counts the directories entered.
absl::Status AddFiles(FileSystem& fs, const std::string& path, int depth,
                      bool recursive, std::vector<InputFile>& files) {
  ASSIGN_OR_RETURN(const FileStatus status, fs.Stat(path));
  if (status.kind == FileStatus::Kind::kFile) {
    files.push_back({path, status.length, status.block_size});
    ASSIGN_OR_RETURN(std::vector<FileBlock> blocks, fs.Blocks(path));
    for (FileBlock& block : blocks)
      files.back().blocks.push_back({block.offset, std::move(block.hosts)});
    return absl::OkStatus();
  }
  if (status.kind == FileStatus::Kind::kOther) {
    return Invalid(fs.NativePath(path),
                   " is not a regular file, so it cannot be cut into splits");
  }
  if (depth > 0 && !recursive) {
    return Invalid(fs.NativePath(path),
                   " is a subdirectory; read it too with -D ",
                   keys::kRecursiveInput, "=true, or choose files with a glob");
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> names, fs.List(path));
  for (const std::string& name : names) {
    if (IsHidden(name)) continue;
    RETURN_IF_ERROR(
        AddFiles(fs, JoinPath(path, name), depth + 1, recursive, files));
  }
  return absl::OkStatus();
}

// A path that exists is taken as it is, whatever characters it has.
absl::StatusOr<std::vector<std::string>> Expand(FileSystem& fs,
                                                const std::string& input) {
  if (input.empty()) return Invalid("an input path is empty");
  const absl::StatusOr<FileStatus> status = fs.Stat(input);
  if (status.ok()) {
    if (status->kind == FileStatus::Kind::kFile && IsHidden(input)) {
      return Invalid(input,
                     ": files whose names start with _ or . are hidden "
                     "from jobs, as in Hadoop; rename it or link to it");
    }
    return std::vector{fs.Qualify(input)};
  }
  if (input.find_first_of("*?[{") == std::string::npos) return status.status();
  ASSIGN_OR_RETURN(std::vector<std::string> matches, fs.Glob(input));
  std::erase_if(matches,
                [](const std::string& path) { return IsHidden(path); });
  if (!matches.empty()) return matches;
  return absl::NotFoundError(absl::StrCat(input, ": nothing matches"));
}

}  // namespace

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
    bool recursive) {
  std::vector<InputFile> files;
  for (const std::string& input : inputs) {
    ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(input));
    ASSIGN_OR_RETURN(const std::vector<std::string> paths, Expand(*fs, input));
    for (const std::string& path : paths) {
      RETURN_IF_ERROR(AddFiles(*fs, path, 0, recursive, files));
    }
  }
  return files;
}

}  // namespace jobtracker
