#ifndef TESTS_SIMULATION_FAULTS_MODEL_ATTEMPT_H_
#define TESTS_SIMULATION_FAULTS_MODEL_ATTEMPT_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "tests/simulation/faults/coroutine.h"
#include "tests/simulation/faults/site.h"
#include "worker/commit/committer.h"
#include "worker/commit/directory_committer.h"

namespace jobtracker::faults {

// One attempt's thread, from its work to the end of its commit. Before each
// operation on the output it may stall, fail, or have its worker pause or
// crash.
class ModelAttempt final : private CommitChannel {
 public:
  // What the attempt uses of its worker.
  struct WorkerHooks {
    Node& worker;
    // When the worker sent the last heartbeat that was answered.
    const Time& lease_renewed;
    std::set<std::string>& map_outputs;
    SpareDirectories& spare_fences;
    std::function<void(const v1::AttemptReport&)> report;
    Action crash;
  };

  ModelAttempt(Site& site, WorkerHooks hooks, v1::Launch launch);
  // The attempt dies where it is.
  ~ModelAttempt() override;

  // Call once its input is there.
  void Start();
  void Grant(const v1::Commit& grant);
  void Stop();
  void Describe(v1::AttemptReport& report) const;

  const v1::Launch& launch() const { return launch_; }

 private:
  absl::StatusOr<v1::Commit> AwaitGrant(v1::AttemptReport pending) override;
  void MarkJobCommitted() override { job_committed_ = true; }

  void Run();
  bool MayGiveUp() const;
  absl::Status Work(v1::AttemptReport& result);
  absl::Status Plan();
  absl::Status WorkOnHadoop(FileSystem& fs, v1::AttemptReport& result);
  absl::Status WorkOnDirectory(FileSystem& fs, v1::AttemptReport& result);
  absl::Status WorkOnTable(FileSystem& fs, v1::AttemptReport& result);
  absl::Status WriteTaskOutput(FileSystem& fs, DirectoryCommitter& directory);
  absl::Status WriteFiles(FileSystem& fs, const std::string& directory);
  absl::Status Commit(Committer& committer, v1::AttemptReport& result);

  absl::Status BeforeOperation();
  absl::Status KeepAlive();
  bool JvmIsKilled() const;
  void Sleep(int millis);
  // Runs `action` outside the attempt's thread, unless the attempt dies first.
  void Post(int millis, Action action);
  void Wake();

  Site& site_;
  World& world_;
  const WorkerHooks hooks_;
  const v1::Launch launch_;
  const AttemptId id_;
  ModelJob& job_;
  const bool feeds_reduces_;
  const std::shared_ptr<bool> is_alive_ = std::make_shared<bool>(true);
  std::optional<Coroutine> thread_;
  const Time start_ = world_.now();
  Time last_progress_;
  std::optional<v1::Commit> grant_;
  bool awaits_grant_ = false;
  bool is_stopped_ = false;
  bool jvm_is_dead_ = false;
  // Every operation fails from then on.
  bool is_in_outage_ = false;
  bool job_committed_ = false;
};

}  // namespace jobtracker::faults

#endif  // TESTS_SIMULATION_FAULTS_MODEL_ATTEMPT_H_
