#include "scheduler/workers/data_hosts.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/limits.h"

namespace jobtracker {
namespace {

constexpr size_t kMaxDataHosts = 100'000;
constexpr size_t kMaxDirectoriesOfHost = 4 * kMaxDataDirectories;

}  // namespace

const DataHost* DataHosts::Find(HostId host) const {
  const auto found = hosts_.find(host);
  return found == hosts_.end() ? nullptr : &found->second;
}

absl::Status DataHosts::CheckRoomFor(HostId host,
                                     const WorkerInfo& worker) const {
  if (worker.data_directories.empty()) return absl::OkStatus();
  const DataHost* known = Find(host);
  size_t directories = known == nullptr ? 0 : known->directories.size();
  for (const DataDirectory& directory : worker.data_directories) {
    if (known == nullptr || !known->directories.contains(directory.path)) {
      ++directories;
    }
  }
  if (directories <= kMaxDirectoriesOfHost &&
      (known != nullptr || hosts_.size() < kMaxDataHosts)) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(absl::StrCat(
      "over the limit of ", kMaxDataHosts, " data hosts, or of ",
      kMaxDirectoriesOfHost,
      " data directories a host; forget some with `cluster retire`"));
}

DataHost DataHosts::Restore(HostId host, DataHost stored) {
  Edit(host, stored.name).directories.merge(stored.directories);
  return DropIfEmpty(host);
}

DataHost DataHosts::NoteWorker(HostId host, const WorkerInfo& worker) {
  auto& directories = Edit(host, worker.host).directories;
  // Several workers of one host may swap their IDs when they restart.
  const bool was_alone =
      std::ranges::all_of(directories, [&worker](const auto& directory) {
        return directory.second == worker.worker_id;
      });
  if (was_alone) directories.clear();
  for (const DataDirectory& directory : worker.data_directories) {
    directories[directory.path] = worker.worker_id;
  }
  return DropIfEmpty(host);
}

DataHost DataHosts::Forget(HostId host,
                           std::span<const std::string> directories) {
  for (const std::string& path : directories) {
    hosts_.at(host).directories.erase(path);
  }
  return DropIfEmpty(host);
}

DataHost& DataHosts::Edit(HostId host, const std::string& name) {
  const auto [entry, is_new] = hosts_.try_emplace(host, DataHost{name});
  if (is_new) by_name_[name] = host;
  return entry->second;
}

DataHost DataHosts::DropIfEmpty(HostId host) {
  DataHost copy = hosts_.at(host);
  if (copy.directories.empty()) {
    by_name_.erase(copy.name);
    hosts_.erase(host);
  }
  return copy;
}

}  // namespace jobtracker
