#include "client/node/node_file_systems.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/mutex.h"
#include "base/status.h"
#include "base/text.h"
#include "client/node/data_messages.h"
#include "client/node/remote_streams.h"
#include "storage/glob.h"

namespace jobtracker {
namespace {

// The files of one host. For a glob over hosts, only Find works.
class RemoteFileSystem final : public FileSystem {
 public:
  RemoteFileSystem(const std::string& host, const RemoteHost::Lookup& lookup,
                   const DataHostLister& list_hosts, DataClient& client)
      : host_(host, lookup, client), list_hosts_(list_hosts), client_(client) {}

  // With the name that the host's workers use, if the tracker knows the host.
  std::string Qualify(const std::string& path) override {
    const Path parsed(path);
    const auto host = host_.Describe();
    return NodePath(host.ok() ? (*host)->name() : parsed.authority(),
                    parsed.NormalizedPath());
  }
  std::string NativePath(const std::string& path) override {
    return Clean(path);
  }

  absl::StatusOr<FileStatus> Stat(const std::string& path) override {
    v1::StatFileRequest request;
    request.set_path(Clean(path));
    v1::FileStatus status;
    RETURN_IF_ERROR(host_.Call(request.path(), {request, status}));
    return FileStatus{.kind = FromProto(status.kind()),
                      .length = status.length(),
                      .is_link = status.is_link(),
                      .modified_time_ns = status.modified_time_ns()};
  }

  absl::StatusOr<std::vector<std::string>> List(
      const std::string& path) override {
    v1::ListDirectoryRequest request;
    request.set_path(Clean(path));
    v1::ListDirectoryResponse page;
    std::vector<std::string> names;
    RETURN_IF_ERROR(host_.Call(
        request.path(), {request, page, [&] {
                           names.insert(names.end(), page.names().begin(),
                                        page.names().end());
                         }}));
    return names;
  }

  absl::StatusOr<std::vector<std::string>> Glob(
      const std::string& pattern) override {
    const Path parsed(pattern);
    return GlobByListing(*this, NodePath(parsed.authority(), ""),
                         parsed.NormalizedPath());
  }

  absl::Status Find(const std::string& pattern, const FindOptions& options,
                    FoundFileSink take) override {
    return FindOnHosts(list_hosts_, client_, pattern, options, take);
  }

  absl::StatusOr<FileIdentity> IdentityOf(
      const std::string& path, const FileStatus& /*status*/) override {
    return IdentifyAll({&path, 1}).front();
  }

  std::vector<absl::StatusOr<FileIdentity>> IdentifyAll(
      std::span<const std::string> paths) override {
    std::vector<absl::StatusOr<FileIdentity>> all;
    absl::Status out_of_reach;
    while (all.size() < paths.size()) {
      const absl::Status status =
          out_of_reach.ok() ? IdentifySome(paths.subspan(all.size()), all)
                            : out_of_reach;
      if (!status.ok()) all.emplace_back(status);
      if (IsHostOutOfReach(status)) out_of_reach = status;
    }
    return all;
  }

  absl::StatusOr<std::unique_ptr<InputStream>> Open(const std::string& path,
                                                    int64_t offset) override {
    return OpenPlanned(path, {offset});
  }

  absl::StatusOr<std::unique_ptr<InputStream>> OpenPlanned(
      const std::string& path, const PlannedRead& read) override {
    return OpenRemoteFile(host_, Clean(path), read);
  }

  absl::Status CheckOutputIsAllowed(const std::string& path) override {
    const std::string clean = Clean(path);
    ASSIGN_OR_RETURN(const v1::DataServer server, host_.ServerOf(clean));
    const v1::DataDirectory* innermost =
        InnermostDirectory(server, Path(clean).path());
    if (innermost != nullptr && innermost->writable()) return absl::OkStatus();
    return absl::PermissionDeniedError(
        path + " is not inside a directory that is served with --data-rw");
  }

  absl::StatusOr<std::unique_ptr<OutputStream>> Create(
      const std::string& path) override {
    return CreateRemoteFile(host_, Clean(path));
  }

  absl::Status MakeDirectory(const std::string& path) override {
    return Change(Request::CHANGE_MAKE_DIRECTORY, path);
  }
  absl::Status Rename(const std::string& from, const std::string& to) override {
    return Change(Request::CHANGE_RENAME, from, Clean(to));
  }
  absl::Status RenameWithoutReplacing(const std::string& from,
                                      const std::string& to) override {
    return Change(Request::CHANGE_RENAME_WITHOUT_REPLACING, from, Clean(to));
  }
  absl::Status Exchange(const std::string& one,
                        const std::string& other) override {
    return Change(Request::CHANGE_EXCHANGE, one, Clean(other));
  }
  absl::Status MakeDirectories(const std::string& path) override {
    return Change(Request::CHANGE_MAKE_DIRECTORIES, path);
  }
  absl::Status RemoveTree(const std::string& path) override {
    return Change(Request::CHANGE_REMOVE_TREE, path);
  }
  void RemoveIfEmpty(const std::string& directory) override {
    Change(Request::CHANGE_REMOVE_IF_EMPTY, directory).IgnoreError();
  }
  absl::Status Sync(const std::string& path) override {
    return Change(Request::CHANGE_SYNC, path);
  }

 private:
  using Request = v1::ChangeFilesRequest;

  static std::string Clean(const std::string& path) {
    const Path parsed(path);
    return NodePath(parsed.authority(), parsed.NormalizedPath());
  }

  // Appends the results for the first few paths, which one worker serves. An
  // error is that of the path after those.
  absl::Status IdentifySome(std::span<const std::string> paths,
                            std::vector<absl::StatusOr<FileIdentity>>& all) {
    constexpr int kPathsPerCall = 1000;
    ASSIGN_OR_RETURN(const v1::DataServer server,
                     host_.ServerOf(Clean(paths.front())));
    v1::IdentifyFilesRequest request;
    for (const std::string& path : paths) {
      const auto its_server = host_.ServerOf(Clean(path));
      if (!request.paths().empty() &&
          (request.paths_size() == kPathsPerCall || !its_server.ok() ||
           its_server->address() != server.address())) {
        break;
      }
      request.add_paths(Clean(path));
    }
    v1::IdentifyFilesResponse one;
    std::vector<absl::StatusOr<FileIdentity>> results;
    RETURN_IF_ERROR(host_.Call(
        request.paths(0),
        {request, one, [&] {
           if (one.has_identity()) {
             results.emplace_back(FromProto(one.identity()));
           } else {
             results.emplace_back(absl::Status(
                 static_cast<absl::StatusCode>(std::max(one.error_code(), 1)),
                 one.error_message()));
           }
         }}));
    if (std::ssize(results) != request.paths_size()) {
      return absl::DataLossError(paths.front() +
                                 ": its host's answer is incomplete");
    }
    std::ranges::move(results, std::back_inserter(all));
    return absl::OkStatus();
  }

  absl::Status Change(Request::Change change, const std::string& path,
                      const std::string& target = "") {
    Request request;
    request.set_change(change);
    request.set_path(Clean(path));
    request.set_target(target);
    v1::ChangeFilesResponse response;
    return host_.Call(
        request.path(),
        {.request = request, .response = response, .changes_files = true});
  }

  RemoteHost host_;
  const DataHostLister& list_hosts_;
  DataClient& client_;
};

class RemoteNodeFileSystems final : public NodeFileSystems {
 public:
  RemoteNodeFileSystems(std::shared_ptr<DataClient> client,
                        RemoteHost::Lookup lookup, DataHostLister list_hosts)
      : client_(std::move(client)),
        lookup_(std::move(lookup)),
        list_hosts_(std::move(list_hosts)) {}

  FileSystem& For(const Path& path) override {
    const std::string host(path.authority());
    const MutexLock lock(mutex_);
    return by_host_.try_emplace(host, host, lookup_, list_hosts_, *client_)
        .first->second;
  }

 private:
  const std::shared_ptr<DataClient> client_;
  const RemoteHost::Lookup lookup_;
  const DataHostLister list_hosts_;
  Mutex mutex_;
  std::map<std::string, RemoteFileSystem> by_host_ ABSL_GUARDED_BY(mutex_);
};

absl::StatusOr<std::vector<v1::DataHost>> ListDataHosts(
    const DataHostPager& get_page, const std::string& host) {
  v1::ListDataHostsRequest request;
  request.set_host(ToValidUtf8(host));
  std::vector<v1::DataHost> hosts;
  do {
    const absl::StatusOr<v1::ListDataHostsResponse> page = get_page(request);
    if (absl::IsUnimplemented(page.status())) {
      return absl::UnimplementedError("the tracker is too old for node://");
    }
    RETURN_IF_ERROR(page.status());
    hosts.insert(hosts.end(), page->hosts().begin(), page->hosts().end());
    request.set_page_token(page->next_page_token());
  } while (!request.page_token().empty());
  return hosts;
}

}  // namespace

std::unique_ptr<NodeFileSystems> MakeRemoteNodeFileSystems(
    std::shared_ptr<DataClient> client, RemoteHost::Lookup lookup,
    DataHostLister list_hosts) {
  return std::make_unique<RemoteNodeFileSystems>(
      std::move(client), std::move(lookup), std::move(list_hosts));
}

std::unique_ptr<NodeFileSystems> MakeUserNodeFileSystems(
    TrackerSource tracker) {
  return MakeUserNodeFileSystems(
      [tracker = std::move(tracker)](const v1::ListDataHostsRequest& request)
          -> absl::StatusOr<v1::ListDataHostsResponse> {
        ASSIGN_OR_RETURN(Connection * connection, tracker());
        return connection->Call<v1::ListDataHostsResponse>(request);
      });
}

std::unique_ptr<NodeFileSystems> MakeUserNodeFileSystems(
    DataHostPager get_page) {
  const DataHostLister list =
      std::bind_front(ListDataHosts, std::move(get_page));
  const auto lookup =
      [list](const std::string& host) -> absl::StatusOr<v1::DataHost> {
    if (host.empty() || IsGlob(host)) {
      return Invalid(
          "this must be node://HOST/PATH, with the name of one host");
    }
    ASSIGN_OR_RETURN(const std::vector<v1::DataHost> hosts, list(host));
    if (hosts.empty()) return absl::NotFoundError("there is no host " + host);
    return hosts.front();
  };
  return MakeRemoteNodeFileSystems(DataClient::Create(), lookup, list);
}

}  // namespace jobtracker
