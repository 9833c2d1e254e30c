#include "scheduler/workers/data_hosts.h"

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

DataHost DataHosts::Get(HostId host) const {
  const DataHost* known = Find(host);
  return known == nullptr ? DataHost() : *known;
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
  if (const DataHost* known = Find(host)) {
    stored.name = known->name;
    stored.directories.insert(known->directories.begin(),
                              known->directories.end());
    stored.only_worker_id.clear();
  }
  return Set(host, std::move(stored));
}

DataHost DataHosts::NoteWorkers(HostId host,
                                std::span<const Worker* const> workers) {
  DataHost noted = Get(host);
  // Several workers of one host may swap their IDs when they restart, so an ID
  // proves nothing there.
  const WorkerInfo& newest = workers.back()->info();
  const bool is_alone = workers.size() == 1;
  if (is_alone && newest.worker_id == noted.only_worker_id) {
    noted.directories.clear();
  }
  for (const Worker* worker : workers) {
    for (const DataDirectory& directory : worker->info().data_directories) {
      noted.name = worker->info().host;
      noted.directories.insert(directory.path);
    }
  }
  const bool serves_all =
      noted.directories.size() == newest.data_directories.size();
  noted.only_worker_id = is_alone && serves_all ? newest.worker_id : "";
  return Set(host, std::move(noted));
}

DataHost DataHosts::Forget(HostId host,
                           std::span<const std::string> directories) {
  DataHost rest = Get(host);
  for (const std::string& path : directories) rest.directories.erase(path);
  return Set(host, std::move(rest));
}

DataHost DataHosts::Set(HostId host, DataHost value) {
  if (const auto old = hosts_.extract(host)) by_name_.erase(old.mapped().name);
  if (!value.directories.empty()) {
    by_name_[value.name] = host;
    hosts_[host] = value;
  }
  return value;
}

}  // namespace jobtracker
