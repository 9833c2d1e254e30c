#include "client/planning/input_files.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>
#include <set>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/parallel.h"
#include "base/status.h"
#include "client/planning/file_tally.h"
#include "storage/file_system.h"
#include "storage/find.h"
#include "storage/glob.h"
#include "storage/random_access_file.h"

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

// The directories that a glob looks into and that a job may be writing. The
// glob need not have matched anything there yet.
void FindMarkedDirectories(FileSystem& fs, const std::string& glob,
                           std::set<std::string>& directories) {
  const FindOptions options = {.purpose = FindPurpose::kListing,
                               .skip_missing_host = [](const absl::Status&) {}};
  // If it fails, so has or will the search for the input itself.
  fs.Find(glob.substr(0, glob.rfind('/') + 1) + "{_temporary,.job_*}", options,
          [&directories](const FoundFile& mark) {
            const size_t temporary = mark.path.rfind("/_temporary/");
            directories.insert(
                mark.path.substr(0, std::min(temporary, mark.path.rfind('/'))));
            return absl::OkStatus();
          })
      .IgnoreError();
}

// Find refuses only a whole directory, and lets files pass that are asked for
// by name.
void WarnOfUnfinishedOutputs(FileSystems& file_systems,
                             const std::set<std::string>& directories,
                             const WarningSink& warn) {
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

class InputLister {
 public:
  explicit InputLister(const FindOptions& options) : options_(options) {}

  absl::Status List(FileSystem& fs, const std::string& input) {
    seen_.clear();
    RETURN_IF_ERROR(fs.Find(input, options_, [&](FoundFile found) {
      Add(std::move(found), input);
      return absl::OkStatus();
    }));
    if (IsGlob(input)) FindMarkedDirectories(fs, input, possible_outputs_);
    return absl::OkStatus();
  }

  std::vector<InputFile> Finish(FileSystems& file_systems,
                                const WarningSink& warn) && {
    for (const FileTally* tally : {&left_out_, &doubtful_, &repeated_}) {
      tally->Report(warn);
    }
    WarnOfUnfinishedOutputs(file_systems, possible_outputs_, warn);
    return std::move(files_);
  }

 private:
  void Add(FoundFile found, const std::string& input) {
    const std::string& path = found.path;
    if (absl::EndsWith(path, kUploadSuffix)) {
      left_out_.Add(path, "is still being uploaded, and is left out");
      return;
    }
    if (MayBeUpload(path) && BaseName(input) != BaseName(path)) {
      doubtful_.Add(path,
                    "is read, but is named like a file that is still being "
                    "written");
    }
    const FileIdentity& id = found.identity;
    if (id.inode != 0 && id.length > 0 &&
        !seen_
             .insert(absl::HashOf(Path(path).authority(), id.inode, id.length,
                                  id.modified_time_ns))
             .second) {
      repeated_.Add(path, "is read twice, since a link leads to it too");
    }
    if (NamesPart(path)) possible_outputs_.insert(ParentOf(path));

    InputFile& file =
        files_.emplace_back(InputFile{.path = std::move(found.path),
                                      .length = found.status.length,
                                      .block_size = found.status.block_size,
                                      .identity = id});
    for (FileBlock& block : found.blocks) {
      file.blocks.push_back({block.offset, std::move(block.hosts)});
    }
  }

  const FindOptions& options_;
  std::vector<InputFile> files_;
  // Hashes of the identities of the files of one input.
  absl::flat_hash_set<size_t> seen_;
  std::set<std::string> possible_outputs_;
  FileTally left_out_;
  FileTally doubtful_;
  FileTally repeated_;
};

}  // namespace

std::string WarnOfSkippedHost(const absl::Status& why) {
  return absl::StrCat("going on without a host's files: ", why.message());
}

absl::StatusOr<std::vector<InputFile>> ListInputFiles(
    FileSystems& file_systems, std::span<const std::string> inputs,
    const FindOptions& options, const WarningSink& warn) {
  InputLister lister(options);
  for (const std::string& given : inputs) {
    if (given.empty()) return Invalid("an input path is empty");
    ASSIGN_OR_RETURN(const std::string input, ResolveOpenFile(given));
    ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(input));
    RETURN_IF_ERROR(lister.List(*fs, input));
  }
  return std::move(lister).Finish(file_systems, warn);
}

absl::StatusOr<const FileFormat*> CompleteFormat(FileSystems& file_systems,
                                                 const std::string& path,
                                                 const FileIdentity& identity) {
  ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(path));
  const FileFormat* format = identity.format;
  if (format == nullptr) {
    ASSIGN_OR_RETURN(const auto in, fs->OpenPlanned(path, {.expected_end = 0}));
    ASSIGN_OR_RETURN(const std::string head, in->ReadUpTo(kHeadBytes));
    format = &DetectFormat(head, path);
  }
  if (!format->may_be_orc) return format;
  return SettleFormat(*format, {*fs, path, identity});
}

void FindFormats(FileSystems& file_systems, const RecordFormat& records,
                 std::span<InputFile> files) {
  std::vector<InputFile*> unknown;
  for (InputFile& file : files) {
    if (file.identity && (file.identity->format == nullptr ||
                          file.identity->format->may_be_orc)) {
      unknown.push_back(&file);
    }
  }
  // A server that is down would take as long to fail for each of the rest.
  std::atomic<bool> is_down = false;
  ForEachInParallel(
      unknown.size(),
      [&](size_t i) {
        if (is_down) return;
        const auto format = CompleteFormat(file_systems, unknown[i]->path,
                                           *unknown[i]->identity);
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
