#include "storage/find.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/parallel.h"
#include "base/status.h"
#include "splitmeta/ids.h"
#include "splitmeta/split_planner.h"
#include "storage/existing_output.h"
#include "storage/glob.h"

namespace jobtracker {
namespace {

// For an error that the caller must not take for "nothing matches".
absl::Status UnlikeNoMatch(const absl::Status& status) {
  return absl::IsNotFound(status) ? absl::AbortedError(status.message())
                                  : status;
}

// `paths` are sorted.
bool LiesInAny(const std::string& path, const std::vector<std::string>& paths) {
  for (size_t slash = path.find('/'); slash != std::string::npos;
       slash = path.find('/', slash + 1)) {
    if (std::ranges::binary_search(paths, path.substr(0, slash))) return true;
  }
  return false;
}

class FileFinder {
 public:
  FileFinder(FileSystem& fs, const FindOptions& options, FoundFileSink take)
      : fs_(fs), options_(options), take_(take) {}

  absl::Status Find(const std::string& pattern) {
    ASSIGN_OR_RETURN(const std::vector<std::string> paths, Expand(pattern));
    if (RefusesUnfinishedOutput() && !NamesPart(pattern)) {
      RETURN_IF_ERROR(UnlikeNoMatch(CheckDirectoriesOfParts(paths)));
    }
    // Such a pattern can match both a directory and what is in it.
    const bool is_deep = MatchesAnyDepth(pattern);
    is_recursive_ = options_.recursive || is_deep;
    std::vector<Candidate> outermost;
    for (const std::string& path : paths) {
      if (!is_deep || !LiesInAny(path, paths)) outermost.push_back({path});
    }
    return UnlikeNoMatch(AddAll(outermost, /*are_named=*/true));
  }

 private:
  using Kind = FileStatus::Kind;

  struct Candidate {
    std::string path;
    // Set if its directory's listing has told it.
    std::optional<FileStatus> status;
  };

  bool is_listing() const { return options_.purpose == FindPurpose::kListing; }

  bool RefusesUnfinishedOutput() const {
    return !is_listing() && !options_.takes_unfinished_output;
  }

  absl::Status CheckIsFinished(const std::string& directory,
                               const std::vector<std::string>& names) {
    if (!IsUnfinishedOutput(names)) return absl::OkStatus();
    return Invalid(fs_.NativePath(directory),
                   " is the output of a job that has not succeeded; to read "
                   "the parts that it has, add /part-*");
  }

  // DIR/* means the same as DIR.
  absl::Status CheckDirectoriesOfParts(const std::vector<std::string>& paths) {
    std::set<std::string> directories;
    for (const std::string& path : paths) {
      if (NamesPart(path)) directories.insert(ParentOf(path));
    }
    for (const std::string& directory : directories) {
      ASSIGN_OR_RETURN(const auto names, fs_.List(directory));
      RETURN_IF_ERROR(CheckIsFinished(directory, names));
    }
    return absl::OkStatus();
  }

  // A path that exists is taken as it is, whatever characters it has.
  absl::StatusOr<std::vector<std::string>> Expand(const std::string& pattern) {
    const absl::StatusOr<FileStatus> status = fs_.Stat(pattern);
    if (status.ok()) {
      if (status->kind == Kind::kFile && IsHidden(pattern) &&
          options_.purpose == FindPurpose::kJobInput) {
        return Invalid(pattern,
                       ": files whose names start with _ or . are hidden "
                       "from jobs, as in Hadoop; rename it or link to it");
      }
      return std::vector{fs_.Qualify(pattern)};
    }
    if (!IsGlob(pattern)) return status.status();
    absl::StatusOr<std::vector<std::string>> globbed = fs_.Glob(pattern);
    RETURN_IF_ERROR(UnlikeNoMatch(globbed.status()));
    std::vector<std::string> matches = *std::move(globbed);
    if (!is_listing()) {
      std::erase_if(matches,
                    [](const std::string& path) { return IsHidden(path); });
    }
    if (!matches.empty()) return matches;
    return absl::NotFoundError(absl::StrCat(pattern, ": nothing matches"));
  }

  // What there is to know of a path, without going into a directory.
  struct Look {
    absl::StatusOr<FileStatus> status = FileStatus();
    // Only of a regular file.
    absl::StatusOr<FoundFile> file = FoundFile();
  };

  // `are_named` if the pattern matches the paths themselves, and not their
  // directory.
  absl::Status AddAll(std::span<const Candidate> paths, bool are_named) {
    constexpr size_t kLargestBatch = 4096;
    constexpr size_t kPathsPerThread = 16;
    while (!paths.empty()) {
      std::vector<Look> looks(
          options_.threads > 1 ? std::min(kLargestBatch, paths.size()) : 1);
      ForEachInParallel(
          looks.size(), [&](size_t i) { looks[i] = LookAt(paths[i]); },
          std::min(options_.threads, looks.size() / kPathsPerThread + 1));
      for (size_t i = 0; i < looks.size(); ++i) {
        RETURN_IF_ERROR(Add(paths[i].path, std::move(looks[i]), are_named));
      }
      paths = paths.subspan(looks.size());
    }
    return absl::OkStatus();
  }

  Look LookAt(const Candidate& candidate) {
    const std::string& path = candidate.path;
    if (is_server_down_) {
      return {absl::UnavailableError(path + ": its server does not answer")};
    }
    Look look = {candidate.status ? *candidate.status : fs_.Stat(path)};
    if (look.status.ok() && look.status->kind == Kind::kFile) {
      look.file = Describe({path, *look.status});
    }
    if (absl::IsUnavailable(look.status.status()) ||
        absl::IsUnavailable(look.file.status())) {
      is_server_down_ = true;
    }
    return look;
  }

  absl::Status Add(const std::string& path, Look look, bool is_named) {
    const absl::StatusOr<FileStatus>& status = look.status;
    if (!status.ok()) {
      // Such as a link that leads nowhere.
      const bool is_entry =
          !is_named && (absl::IsNotFound(status.status()) ||
                        absl::IsPermissionDenied(status.status()));
      return is_listing() && is_entry ? take_({path, {Kind::kOther}})
                                      : status.status();
    }
    if (status->kind == Kind::kFile) {
      RETURN_IF_ERROR(look.file.status());
      return take_(*std::move(look.file));
    }
    if (status->kind == Kind::kDirectory && (is_named || is_recursive_)) {
      return AddEntriesOf(path);
    }
    if (is_listing()) return take_({path, *status});
    if (status->kind == Kind::kOther) {
      return Invalid(fs_.NativePath(path),
                     status->is_link ? " is a link to no regular file"
                                     : " is not a regular file",
                     ", so workers cannot read it; save what it gives to a "
                     "file first");
    }
    return Invalid(fs_.NativePath(path),
                   " is a subdirectory; read it too with --recursive, or "
                   "choose files with a glob");
  }

  absl::Status AddEntriesOf(const std::string& directory) {
    ASSIGN_OR_RETURN(std::vector<DirectoryEntry> entries,
                     fs_.ListEntries(directory));
    std::vector<std::string> names;
    std::vector<Candidate> paths;
    for (DirectoryEntry& entry : entries) {
      if (is_listing() || !IsHidden(entry.name)) {
        paths.push_back({JoinPath(directory, entry.name), entry.status});
      }
      names.push_back(std::move(entry.name));
    }
    if (RefusesUnfinishedOutput()) {
      RETURN_IF_ERROR(CheckIsFinished(directory, names));
    }
    return AddAll(paths, /*are_named=*/false);
  }

  absl::StatusOr<FoundFile> Describe(FoundFile file) {
    if (!is_listing()) {
      ASSIGN_OR_RETURN(file.identity, fs_.IdentityOf(file.path, file.status));
      file.status.length = file.identity.length;
    }
    ASSIGN_OR_RETURN(file.blocks, fs_.Blocks(file.path));
    return file;
  }

  FileSystem& fs_;
  const FindOptions& options_;
  const FoundFileSink take_;
  bool is_recursive_ = false;
  // It would take as long to fail for each of the rest of a batch.
  std::atomic<bool> is_server_down_ = false;
};

}  // namespace

bool NamesPart(const std::string& path) {
  return BaseName(path).starts_with("part-");
}

// A job that is running has a _temporary, and one that has failed leaves a file
// that is named after it.
bool IsUnfinishedOutput(const std::vector<std::string>& names) {
  const auto marks_unfinished = [](const std::string& name) {
    return name == "_temporary" ||
           (name.starts_with('.') && ParseJobId(name.substr(1)));
  };
  return std::ranges::count(names, kSuccessMarker) == 0 &&
         std::ranges::any_of(names, marks_unfinished);
}

absl::Status FindByListing(FileSystem& fs, const std::string& pattern,
                           const FindOptions& options, FoundFileSink take) {
  return FileFinder(fs, options, take).Find(pattern);
}

}  // namespace jobtracker
