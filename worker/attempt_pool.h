#ifndef WORKER_ATTEMPT_POOL_H_
#define WORKER_ATTEMPT_POOL_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "client/connection.h"
#include "worker/hadoop/jvm_pool.h"
#include "worker/job_cache.h"
#include "worker/running_attempt.h"
#include "worker/session.h"
#include "worker/shuffle/shuffle_server.h"
#include "worker/work_directory.h"

namespace jobtracker {

// The executor of a real worker: it runs attempts on this machine. Used from
// one thread. Destroying it stops them all.
class AttemptPool final : public Executor {
 public:
  // `report` is called on the attempts' threads.
  AttemptPool(const std::string& host, Environment environment,
              const WorkDirectory& directory, Connection& connection,
              std::function<void(v1::AttemptReport)> report);

  // Call these two before any attempt starts.
  absl::StatusOr<v1::ShuffleEndpoint> ServeMapOutput(
      const ShuffleAddresses& addresses);
  absl::Status EnableJava(const std::string& class_path);

  void set_session(uint64_t session) { surroundings_.session = session; }

  void Start(const v1::Launch& launch) override;
  void Commit(const v1::Commit& commit) override;
  void Stop(const std::string& attempt_id) override;
  void Describe(v1::AttemptReport& report) override;

  // Call once the attempt has reported its final state.
  void Reap(const std::string& attempt_id) { attempts_.erase(attempt_id); }
  void TrimCaches();
  MapOutputStore& map_outputs() { return map_outputs_; }

  v1::LogAnswer Answer(const v1::LogRequest& request) const;

 private:
  KeeperPool keepers_;
  TaskLogs logs_;
  JobCache jobs_;
  MapOutputStore map_outputs_;
  std::unique_ptr<ShuffleServer> shuffle_server_;
  std::optional<JvmPool> jvms_;
  Workshop workshop_;
  RunningAttempt::Surroundings surroundings_;
  std::map<std::string, std::unique_ptr<RunningAttempt>> attempts_;
};

}  // namespace jobtracker

#endif  // WORKER_ATTEMPT_POOL_H_
