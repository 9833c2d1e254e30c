#include "client/planning/manifest_files.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/parallel.h"
#include "base/status.h"
#include "base/text.h"
#include "client/planning/input_files.h"

namespace jobtracker {
namespace {

class ManifestFiles {
 public:
  ManifestFiles(FileSystems& file_systems, const ManifestOptions& options)
      : file_systems_(file_systems), options_(options) {}

  // Asks each file system once for all of its files, and all at the same time.
  void Identify(const std::vector<PlannedSplit>& splits) {
    std::map<FileSystem*, std::vector<std::string>> wanted;
    const auto want = [&](const std::string& path) {
      if (identities_.contains(path)) return;
      const absl::StatusOr<FileSystem*> fs = file_systems_.For(path);
      identities_[path] = fs.ok() ? absl::UnknownError("") : fs.status();
      if (fs.ok()) wanted[*fs].push_back(path);
    };
    for (const PlannedSplit& split : splits) {
      const FileRange& range = split.range;
      if (Path(range.path).is_node()) {
        for (const std::string& host : split.hosts) {
          want(NodePath(host, Path(range.path).path()));
        }
      } else if (IsLookedAt(range)) {
        want(range.path);
      }
    }
    const std::vector groups(wanted.begin(), wanted.end());
    ForEachInParallel(groups.size(), [&](size_t group) {
      const auto& [fs, paths] = groups[group];
      auto results = fs->IdentifyAll(paths);
      for (size_t i = 0; i < paths.size(); ++i) {
        identities_.at(paths[i]) = std::move(results[i]);
      }
    });
  }

  // Returns false if the split is to be left out.
  absl::StatusOr<bool> Complete(PlannedSplit& split) {
    FileRange& range = split.range;
    if (Path(range.path).is_node()) return CompleteNodeSplit(split);
    WarnOfOwnFiles(split);
    if (IsLookedAt(range)) {
      const absl::StatusOr<FileIdentity>& identity = identities_.at(range.path);
      if (identity.ok()) {
        range.copies = {{.identity = *identity}};
      } else if (Path(range.path).is_local() && !split.hosts.empty()) {
        range.copies = {{.identity = std::nullopt}};
      }
      const absl::Status measured =
          identity.ok() ? Measure(range, *identity) : identity.status();
      if (range.length < 0 && options_.will_be_read) return measured;
    }
    range.length = std::max<int64_t>(range.length, 0);
    return true;
  }

 private:
  // No server is asked about a file that workers will not read.
  bool IsLookedAt(const FileRange& range) const {
    return options_.will_be_read || Path(range.path).is_local();
  }

  // Gives the range a length, if it has none.
  static absl::Status Measure(FileRange& range, const FileIdentity& file) {
    if (range.length >= 0) return absl::OkStatus();
    if (range.start > file.length) {
      return Invalid("\"start\" is past the end of ", range.path);
    }
    range.length = file.length - range.start;
    return absl::OkStatus();
  }

  absl::StatusOr<bool> CompleteNodeSplit(PlannedSplit& split) {
    FileRange& range = split.range;
    std::vector<std::string> silent_hosts;
    absl::Status silence;
    absl::Status refusal;
    std::string refusing_host;
    for (std::string& host : std::exchange(split.hosts, {})) {
      const auto& identity =
          identities_.at(NodePath(host, Path(range.path).path()));
      if (identity.ok()) {
        range.copies.push_back({std::move(host), *identity});
      } else if (IsHostOutOfReach(identity.status())) {
        silence.Update(identity.status());
        silent_hosts.push_back(std::move(host));
      } else {
        refusal.Update(identity.status());
        if (refusing_host.empty()) refusing_host = std::move(host);
      }
    }
    if (range.copies.empty()) {
      if (silence.ok()) return refusal;
      if (!options_.skip_missing_hosts) return silence;
      WarnOnce(silent_hosts.front(), WarnOfSkippedHost(silence));
      return false;
    }

    if (!refusal.ok()) {
      WarnOnce(refusing_host,
               absl::StrCat("a copy is left out: ", refusal.message()));
    }
    const FileCopy first = range.copies.front();
    const FileIdentity content = ContentOf(*first.identity);
    for (const FileCopy& copy : range.copies) {
      if (ContentOf(*copy.identity) == content) continue;
      return Invalid(range.path, " differs between ", first.host, " and ",
                     copy.host,
                     "; give each host's own file a line, as node://HOST/PATH");
    }
    // They may be back by the time that a task needs them.
    for (std::string& host : silent_hosts) {
      range.copies.push_back({std::move(host), content});
    }
    for (const FileCopy& copy : range.copies) split.hosts.push_back(copy.host);
    if (!Path(range.path).authority().empty()) {
      range.copies.front().host.clear();
    }
    RETURN_IF_ERROR(Measure(range, content));
    if (range.length > content.length - range.start) {
      return Invalid("the split goes past the end of ", range.path,
                     ", which has ", Plural(content.length, "byte"));
    }
    return true;
  }

  void WarnOnce(const std::string& subject, std::string warning) {
    if (warned_of_.insert(subject).second) options_.warn(std::move(warning));
  }

  // A manifest that has the same bytes once for each host most likely means
  // each host's own file. Tasks may all run where the client's is, and never
  // notice.
  void WarnOfOwnFiles(const PlannedSplit& split) {
    const FileRange& range = split.range;
    const std::vector<std::string>& hosts = split.hosts;
    if (!options_.will_be_read || range.start > 0 ||
        !Path(range.path).is_local() ||
        hosts_of_start_.try_emplace(range.path, hosts).first->second == hosts) {
      return;
    }
    WarnOnce(
        "plain paths",
        absl::StrCat("the manifest has ", range.path,
                     " for several hosts, and it is read as one file that "
                     "they share; for each host's own, use node://HOST/PATH"));
  }

  // What all copies of the file have in common.
  static FileIdentity ContentOf(FileIdentity identity) {
    identity.inode = 0;
    identity.modified_time_ns = 0;
    return identity;
  }

  FileSystems& file_systems_;
  const ManifestOptions& options_;
  absl::flat_hash_map<std::string, absl::StatusOr<FileIdentity>> identities_;
  absl::flat_hash_map<std::string, std::vector<std::string>> hosts_of_start_;
  std::set<std::string> warned_of_;
};

}  // namespace

absl::Status CompleteManifestSplits(
    FileSystems& file_systems, const ManifestOptions& options,
    absl::FunctionRef<std::string(size_t)> line_of,
    std::vector<PlannedSplit>& splits) {
  ManifestFiles files(file_systems, options);
  files.Identify(splits);
  size_t kept = 0;
  for (size_t i = 0; i < splits.size(); ++i) {
    const absl::StatusOr<bool> is_kept = files.Complete(splits[i]);
    if (!is_kept.ok()) return Annotate(line_of(i), is_kept.status());
    if (*is_kept) std::swap(splits[kept++], splits[i]);
  }
  if (kept == 0 && !splits.empty()) {
    return absl::UnavailableError(
        "no input is left: none of the manifest's hosts answers");
  }
  splits.resize(kept);
  return absl::OkStatus();
}

}  // namespace jobtracker
