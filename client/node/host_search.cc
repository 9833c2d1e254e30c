#include "client/node/host_search.h"

#include <fnmatch.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/parallel.h"
#include "base/status.h"
#include "client/node/data_messages.h"
#include "client/node/remote_host.h"
#include "storage/glob.h"

namespace jobtracker {
namespace {

// As in a split, a host also goes by the part of its name before the first dot.
bool MatchesHost(const std::string& glob, const std::string& name) {
  return fnmatch(glob.c_str(), name.c_str(), FNM_CASEFOLD) == 0 ||
         fnmatch(glob.c_str(), name.substr(0, name.find('.')).c_str(),
                 FNM_CASEFOLD) == 0;
}

absl::StatusOr<std::map<std::string, v1::DataHost>> MatchHosts(
    const DataHostLister& list_hosts, const std::string& pattern) {
  ASSIGN_OR_RETURN(const std::set<std::string> choices, ExpandBraces(pattern));
  std::map<std::string, v1::DataHost> matches;
  for (const std::string& choice : choices) {
    if (choice.empty()) {
      return Invalid(
          "it names no host; write node://HOST/PATH, or node://*/PATH for all");
    }
    auto hosts = list_hosts(IsGlob(choice) ? "" : choice);
    if (!hosts.ok()) {
      return absl::FailedPreconditionError(hosts.status().message());
    }
    for (v1::DataHost& host : *hosts) {
      if (!IsGlob(choice) || MatchesHost(choice, host.name())) {
        matches[std::string(host.name())] = std::move(host);
      }
    }
  }
  return matches;
}

// The search of one host.
class HostSearch {
 public:
  // `paths` are `path` itself, and what its braces expand to.
  HostSearch(const v1::DataHost& host, const std::string& path,
             const std::set<std::string>& paths)
      : host_(host), path_(path), paths_(paths) {}

  // kNotFound if nothing matches.
  const absl::Status& status() const { return status_; }
  std::vector<FoundFile>& files() { return files_; }

  void Run(DataClient& client, const FindOptions& options) {
    for (const std::string& directory : host_.missing_directories()) {
      if (!IsReached(directory)) continue;
      status_ = MissingHostError(host_.name(), directory);
      return;
    }
    status_ = absl::NotFoundError(
        absl::StrCat(Pattern(), " is in no data directory of ", host_.name(),
                     "; its worker needs --data for that"));
    for (const v1::DataServer& server : host_.servers()) {
      if (!ServesMore(server)) continue;
      absl::Status status = CheckIsOneMachine(host_);
      if (status.ok()) status = Ask(client, server, options);
      if (!status_.ok() || !absl::IsNotFound(status)) status_ = status;
      if (!status.ok() && !absl::IsNotFound(status)) return;
    }
    // Two of its workers may serve the same file.
    if (host_.servers_size() > 1) {
      std::ranges::stable_sort(files_, {}, &FoundFile::path);
      files_.erase(std::ranges::unique(files_, {}, &FoundFile::path).begin(),
                   files_.end());
    }
  }

 private:
  std::string Pattern() const { return NodePath(host_.name(), path_); }

  bool IsReached(const std::string& directory) const {
    return std::ranges::any_of(paths_, [&directory](const std::string& path) {
      return MayReach(path, directory);
    });
  }

  // Whether the server has a directory to search that no earlier one had.
  bool ServesMore(const v1::DataServer& server) {
    bool has_more = false;
    for (const v1::DataDirectory& directory : server.directories()) {
      has_more |= IsReached(directory.path()) &&
                  searched_.insert(directory.path()).second;
    }
    return has_more;
  }

  absl::Status Ask(DataClient& client, const v1::DataServer& server,
                   const FindOptions& options) {
    v1::FindFilesRequest request;
    request.set_pattern(Pattern());
    request.set_purpose(
        static_cast<v1::FindFilesRequest::Purpose>(options.purpose));
    request.set_recursive(options.recursive);
    v1::FindFilesResponse response;
    return CallDataServer(
        client, host_.name(), server,
        {request, response, [&] {
           for (v1::FindFilesResponse::File& file : *response.mutable_files()) {
             files_.push_back(
                 {std::move(*file.mutable_path()),
                  {FromProto(file.kind()), file.identity().length()},
                  FromProto(file.identity()),
                  {{0, {host_.name()}}}});
           }
         }});
  }

  const v1::DataHost& host_;
  const std::string& path_;
  const std::set<std::string>& paths_;
  std::set<std::string> searched_;
  absl::Status status_;
  std::vector<FoundFile> files_;
};

// Fails unless the searches together have found all that there is to find.
absl::Status CheckSearches(const std::vector<HostSearch>& searches,
                           const FindOptions& options) {
  std::vector<absl::string_view> missing;
  for (const HostSearch& search : searches) {
    const absl::Status& status = search.status();
    if (!IsHostOutOfReach(status)) {
      if (!absl::IsNotFound(status)) RETURN_IF_ERROR(status);
    } else if (options.skip_missing_host) {
      options.skip_missing_host(status);
    } else {
      missing.push_back(status.message());
    }
  }
  if (missing.empty()) return absl::OkStatus();
  return HostOutOfReachError(absl::StrCat(
      absl::StrJoin(missing, "\n"),
      "\nTo go on without a host, add --skip-missing-hosts. If it is gone for "
      "good, an admin can run `jobtracker cluster retire HOST`."));
}

}  // namespace

absl::Status FindOnHosts(const DataHostLister& list_hosts, DataClient& client,
                         const std::string& pattern, const FindOptions& options,
                         FoundFileSink take) {
  const Path parsed(pattern);
  const std::string path = parsed.NormalizedPath();
  ASSIGN_OR_RETURN(std::set<std::string> paths, ExpandBraces(path));
  paths.insert(path);
  ASSIGN_OR_RETURN(
      const auto hosts,
      Annotate(pattern,
               MatchHosts(list_hosts, std::string(parsed.authority()))));
  std::vector<HostSearch> searches;
  for (const auto& [name, host] : hosts) {
    searches.emplace_back(host, path, paths);
  }
  ForEachInParallel(searches.size(), [&](size_t index) {
    searches[index].Run(client, options);
  });
  RETURN_IF_ERROR(CheckSearches(searches, options));

  bool has_match = false;
  for (HostSearch& search : searches) {
    // A host that was skipped may have had a match.
    has_match |= !absl::IsNotFound(search.status());
    if (!search.status().ok()) continue;
    for (FoundFile& file : std::exchange(search.files(), {})) {
      RETURN_IF_ERROR(take(std::move(file)));
    }
  }
  if (has_match) return absl::OkStatus();
  if (searches.size() == 1 && absl::IsNotFound(searches.front().status())) {
    return searches.front().status();
  }
  return absl::NotFoundError(
      absl::StrCat(pattern,
                   ": nothing matches; `jobtracker cluster workers` shows what "
                   "each host serves"));
}

}  // namespace jobtracker
