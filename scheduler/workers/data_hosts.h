#ifndef SCHEDULER_WORKERS_DATA_HOSTS_H_
#define SCHEDULER_WORKERS_DATA_HOSTS_H_

#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "scheduler/types.h"
#include "scheduler/workers/worker.h"

namespace jobtracker {

// A host whose workers serve data directories, or have done so. It is stored,
// and outlasts its workers. Otherwise a job planned while the host is down
// would succeed without its files.
struct DataHost {
  std::string name;
  std::set<std::string> directories;
  // Set while the host has one worker, which serves all of `directories`.
  std::string only_worker_id;
};

class DataHosts {
 public:
  // Null if it is no data host.
  const DataHost* Find(HostId host) const;
  // A copy, which is empty if it is no data host.
  DataHost Get(HostId host) const;
  const absl::btree_map<std::string, HostId>& by_name() const {
    return by_name_;
  }

  // Fails if remembering the worker's directories would be over a limit.
  absl::Status CheckRoomFor(HostId host, const WorkerInfo& worker) const;

  // Each of these returns the host as it must now be stored. One with no
  // directories is forgotten.

  // Adds to what is known of the host, which may be stored under two names.
  DataHost Restore(HostId host, DataHost stored);
  // Takes the host's workers, oldest first, after one has registered. Their
  // directories are added to the known ones, and replace those only when the
  // host's only worker is back. The host takes the name of the newest that
  // serves any.
  DataHost NoteWorkers(HostId host, std::span<const Worker* const> workers);
  DataHost Forget(HostId host, std::span<const std::string> directories);

 private:
  DataHost Set(HostId host, DataHost value);

  absl::flat_hash_map<HostId, DataHost> hosts_;
  absl::btree_map<std::string, HostId> by_name_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_WORKERS_DATA_HOSTS_H_
