#ifndef SCHEDULER_WORKERS_DATA_HOSTS_H_
#define SCHEDULER_WORKERS_DATA_HOSTS_H_

#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "scheduler/types.h"

namespace jobtracker {

// A host whose workers serve data directories, or have done so. It is stored,
// and outlasts its workers. Otherwise a job planned while the host is down
// would succeed without its files.
struct DataHost {
  std::string name;
  // By path: the ID of the worker that served it last.
  std::map<std::string, std::string> directories;
};

class DataHosts {
 public:
  // Null if it is no data host.
  const DataHost* Find(HostId host) const;
  const absl::btree_map<std::string, HostId>& by_name() const {
    return by_name_;
  }

  // Fails if remembering the worker's directories would be over a limit.
  absl::Status CheckRoomFor(HostId host, const WorkerInfo& worker) const;

  // Each of these returns the host as it must now be stored. One with no
  // directories is forgotten.

  // Adds to what is known of the host, which may be stored under two names.
  DataHost Restore(HostId host, DataHost stored);
  // Its directories are added. They replace the known ones only if this same
  // worker served all of those.
  DataHost NoteWorker(HostId host, const WorkerInfo& worker);
  DataHost Forget(HostId host, std::span<const std::string> directories);

 private:
  DataHost& Edit(HostId host, const std::string& name);
  DataHost DropIfEmpty(HostId host);

  absl::flat_hash_map<HostId, DataHost> hosts_;
  absl::btree_map<std::string, HostId> by_name_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_WORKERS_DATA_HOSTS_H_
