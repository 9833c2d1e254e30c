#include "client/planning/input_files.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>
#include <set>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/parallel.h"
#include "base/status.h"
#include "client/planning/file_tally.h"
#include "storage/file_system.h"
#include "storage/find.h"

namespace jobtracker {
namespace {

// `hadoop fs -put` gives this to a file until it is whole.
constexpr absl::string_view kUploadSuffix = "._COPYING_";

// Other programs do the same with these, but whole files have them too.
bool MayBeUpload(absl::string_view path) {
  return std::ranges::any_of(
      std::array{".crdownload", ".filepart", ".inprogress", ".part", ".partial",
                 ".tmp"},
      [path](const char* suffix) { return absl::EndsWith(path, suffix); });
}

// To a worker, /dev/stdin would be its own. If it is a file that has a name,
// that name is the same to all.
absl::StatusOr<std::string> ResolveOpenFile(const std::string& input) {
  if (!Path(input).is_local()) return input;
  const std::string path =
      LocalFileSystem().NativePath(LocalFileSystem().Qualify(input));
  if (input != "-" && path != "/dev/stdin" && !path.starts_with("/dev/fd/") &&
      !path.starts_with("/proc/self/fd/")) {
    return input;
  }
  std::error_code error;
  const auto file =
      std::filesystem::canonical(input == "-" ? "/dev/stdin" : path, error);
  if (!error && is_regular_file(file, error)) return file.string();
  return Invalid(input,
                 " is a pipe or a terminal, which workers cannot read; save "
                 "what it gives to a file first or, for a task for each line, "
                 "use --each");
}

// Find lets parts pass that are asked for by name.
void WarnOfUnfinishedOutputs(FileSystems& file_systems,
                             const std::vector<InputFile>& files,
                             const WarningSink& warn) {
  std::set<std::string> directories;
  for (const InputFile& file : files) {
    if (NamesPart(file.path)) directories.insert(ParentOf(file.path));
  }
  FileTally unfinished;
  for (const std::string& directory : directories) {
    const absl::StatusOr<FileSystem*> fs = file_systems.For(directory);
    if (!fs.ok()) continue;
    const auto names = (*fs)->List(directory);
    if (names.ok() && IsUnfinishedOutput(*names)) {
      unfinished.Add(directory,
                     "is the output of a job that has not succeeded, so parts "
                     "may be missing");
    }
  }
  unfinished.Report(warn);
}

absl::StatusOr<const FileFormat*> ReadFormat(FileSystems& file_systems,
                                             const std::string& path) {
  ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(path));
  ASSIGN_OR_RETURN(const auto in, fs->OpenPlanned(path, {.expected_end = 0}));
  ASSIGN_OR_RETURN(const std::string head, in->ReadUpTo(kHeadBytes));
  return &DetectFormat(head, path);
}

}  // namespace

std::string WarnOfSkippedHost(const absl::Status& why) {
  return absl::StrCat("going on without a host's files: ", why.message());
}

absl::StatusOr<std::vector<InputFile>> ListInputFiles(
    FileSystems& file_systems, std::span<const std::string> inputs,
    const FindOptions& options, const WarningSink& warn) {
  std::vector<InputFile> files;
  FileTally left_out;
  FileTally doubtful;
  for (const std::string& given : inputs) {
    if (given.empty()) return Invalid("an input path is empty");
    ASSIGN_OR_RETURN(const std::string input, ResolveOpenFile(given));
    ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(input));
    RETURN_IF_ERROR(fs->Find(input, options, [&](FoundFile found) {
      if (absl::EndsWith(found.path, kUploadSuffix)) {
        left_out.Add(found.path, "is still being uploaded, and is left out");
        return absl::OkStatus();
      }
      if (MayBeUpload(found.path) && BaseName(input) != BaseName(found.path)) {
        doubtful.Add(found.path,
                     "is read, but is named like a file that is still being "
                     "written");
      }
      InputFile& file =
          files.emplace_back(InputFile{.path = std::move(found.path),
                                       .length = found.status.length,
                                       .block_size = found.status.block_size,
                                       .identity = found.identity});
      for (FileBlock& block : found.blocks) {
        file.blocks.push_back({block.offset, std::move(block.hosts)});
      }
      return absl::OkStatus();
    }));
  }
  left_out.Report(warn);
  doubtful.Report(warn);
  WarnOfUnfinishedOutputs(file_systems, files, warn);
  return files;
}

void FindFormats(FileSystems& file_systems, const RecordFormat& records,
                 std::span<InputFile> files) {
  std::vector<InputFile*> unknown;
  for (InputFile& file : files) {
    if (file.identity && file.identity->format == nullptr) {
      unknown.push_back(&file);
    }
  }
  // A server that is down would take as long to fail for each of the rest.
  std::atomic<bool> is_down = false;
  ForEachInParallel(
      unknown.size(),
      [&](size_t i) {
        if (is_down) return;
        const auto format = ReadFormat(file_systems, unknown[i]->path);
        if (absl::IsUnavailable(format.status())) is_down = true;
        unknown[i]->identity->format = format.value_or(nullptr);
      },
      kFilesAtOnce);
  for (InputFile& file : files) {
    if (!file.identity || file.identity->format == nullptr) continue;
    file.identity->format =
        &FormatForJob(*file.identity->format, records.ends_in_nul());
  }
}

}  // namespace jobtracker
