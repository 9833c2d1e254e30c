#ifndef WORKER_WORKER_CONTEXT_H_
#define WORKER_WORKER_CONTEXT_H_

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "base/mailbox.h"
#include "client/connection/connection.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "splitmeta/ids.h"
#include "worker/attempt/attempt_process.h"
#include "worker/attempt/home_cpus.h"
#include "worker/attempt/thread_pool.h"
#include "worker/cache/job_cache.h"
#include "worker/commit/lease.h"
#include "worker/data/job_node_files.h"
#include "worker/data/served_data.h"
#include "worker/disk/disk_watch.h"
#include "worker/disk/work_directory.h"
#include "worker/hadoop/jvm_pool.h"
#include "worker/logs/task_logs.h"
#include "worker/process/environment.h"
#include "worker/resources/allocator.h"
#include "worker/resources/cgroup.h"
#include "worker/shuffle/map_output_store.h"
#include "worker/worker_server.h"

namespace jobtracker {

// Owns all that a worker's attempts share, and must outlive them. The parts
// that it hands out are thread-safe.
class WorkerContext {
 public:
  struct Setup {
    std::string host;
    int map_slots = 0;
    int reduce_slots = 0;
    Offer offer;
    Environment environment;
    std::unique_ptr<ServedData> data;
    // Null if the worker has no cgroup of its own.
    std::unique_ptr<DelegatedCgroup> cgroup;
    OwnerPolicy owners;
  };

  WorkerContext(Setup setup, WorkDirectory& directory, Connection& tracker);
  ~WorkerContext();

  // Call these three before the first session.
  void WatchDisk(DiskWatch::Listener listener);
  absl::Status StartServer(const ServerAddresses& addresses);
  absl::Status EnableJava(const std::string& class_path);

  // Forgets the jobs of earlier sessions, which may have been another
  // tracker's.
  void BeginSession(const v1::RegisterResponse& session);

  const std::string& host() const { return host_; }
  const Environment& environment() const { return environment_; }
  // The most that one task may sort in, if it has reserved no memory.
  int64_t sort_memory() const { return sort_memory_; }
  // Where other workers fetch this one's map output and data.
  const v1::ShuffleEndpoint& shuffle_endpoint() const {
    return shuffle_endpoint_;
  }

  // The working directory of an attempt's command.
  std::string DirectoryOf(const AttemptId& id) const;
  // The directory for the files that the worker itself writes for an attempt.
  std::string ScratchOf(const AttemptId& id) const;

  // Asks the tracker how the job may reach a host's files.
  absl::StatusOr<v1::DataHost> LookUpDataHost(const JobId& job,
                                              const std::string& host);
  // Fills in what it offers, serves and enforces.
  void Describe(v1::WorkerInfo& worker) const;

  Connection& tracker() { return tracker_; }
  const ServedData& data() const { return *data_; }
  Allocator& allocator() { return allocator_; }
  AttemptProcessPool& processes() { return processes_; }
  HomeCpus& home_cpus() { return home_cpus_; }
  ThreadPool& threads() { return threads_; }
  TaskLogs& logs() { return logs_; }
  JobCache& jobs() { return jobs_; }
  MapOutputStore& map_outputs() { return map_outputs_; }
  Lease& lease() { return lease_; }
  // Null if the worker runs no Java.
  JvmPool* jvms() { return jvms_ ? &*jvms_ : nullptr; }
  // Null if the worker does not watch its disk.
  DiskWatch* disk_watch() { return disk_watch_ ? &*disk_watch_ : nullptr; }

 private:
  absl::Status CheckRoomForMapOutput() const;
  void TrimCachesUntilStopped();

  const std::string host_;
  const Environment environment_;
  const int64_t sort_memory_;
  WorkDirectory& directory_;
  Connection& tracker_;
  const std::unique_ptr<ServedData> data_;
  const NodeReach node_reach_;
  std::atomic<uint64_t> session_ = 0;

  const std::unique_ptr<DelegatedCgroup> cgroup_;
  Allocator allocator_;
  AttemptProcessPool processes_;
  HomeCpus home_cpus_;
  ThreadPool threads_;
  TaskLogs logs_;
  JobCache jobs_;
  MapOutputStore map_outputs_;
  std::unique_ptr<WorkerServer> server_;
  v1::ShuffleEndpoint shuffle_endpoint_;
  std::optional<JvmPool> jvms_;
  std::optional<DiskWatch> disk_watch_;
  Lease lease_;

  // Trimming has its own thread, because removing a job's files or ending a JVM
  // would hold up the heartbeats.
  StopSignal stop_trimming_;
  std::thread trimmer_;
};

}  // namespace jobtracker

#endif  // WORKER_WORKER_CONTEXT_H_
