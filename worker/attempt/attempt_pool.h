#ifndef WORKER_ATTEMPT_ATTEMPT_POOL_H_
#define WORKER_ATTEMPT_ATTEMPT_POOL_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "base/mailbox.h"
#include "client/connection/connection.h"
#include "worker/attempt/running_attempt.h"
#include "worker/cache/job_cache.h"
#include "worker/disk/disk_watch.h"
#include "worker/disk/work_directory.h"
#include "worker/hadoop/jvm_pool.h"
#include "worker/session.h"
#include "worker/shuffle/shuffle_server.h"

namespace jobtracker {

// The executor of a real worker: it runs attempts on this machine. Used from
// one thread. Destroying it stops them all.
class AttemptPool final : public Executor {
 public:
  // `report` is called on the attempts' threads.
  AttemptPool(const std::string& host, int slots, Environment environment,
              WorkDirectory& directory, Connection& connection,
              std::function<void(v1::AttemptReport)> report);
  ~AttemptPool() override;

  // Call these three before the first session.
  void WatchDisk(DiskWatch::Listener listener);
  absl::StatusOr<v1::ShuffleEndpoint> ServeMapOutput(
      const ShuffleAddresses& addresses);
  absl::Status EnableJava(const std::string& class_path);

  // Forgets the jobs of earlier sessions, which may have been another
  // tracker's.
  void BeginSession(uint64_t session);

  void Start(const v1::Launch& launch) override;
  void Commit(const v1::Commit& commit) override;
  void Stop(const std::string& attempt_id) override;
  void Describe(v1::AttemptReport& report) override;

  // Call once the attempt has reported its final state.
  void Reap(const std::string& attempt_id) { attempts_.erase(attempt_id); }
  // Whether the attempt is in no need of the tracker to go on.
  bool IsWorking(const std::string& attempt_id) const;
  JobCache& jobs() { return jobs_; }
  Lease& lease() { return workshop_.lease; }
  MapOutputStore& map_outputs() { return map_outputs_; }

  v1::LogAnswer Answer(const v1::LogRequest& request) const;

 private:
  void KeepTrimmingCaches();
  // Null for one that could not be started.
  RunningAttempt* Find(const std::string& attempt_id) const;

  WorkDirectory& directory_;
  KeeperPool keepers_;
  TaskLogs logs_;
  JobCache jobs_;
  MapOutputStore map_outputs_;
  std::unique_ptr<ShuffleServer> shuffle_server_;
  std::optional<JvmPool> jvms_;
  std::optional<DiskWatch> disk_;
  Workshop workshop_;
  RunningAttempt::Surroundings surroundings_;
  std::map<std::string, std::unique_ptr<RunningAttempt>> attempts_;
  // Removing a job's files, or ending a JVM, would hold up the heartbeats.
  StopSignal stop_trimming_;
  std::thread trimmer_;
};

}  // namespace jobtracker

#endif  // WORKER_ATTEMPT_ATTEMPT_POOL_H_
