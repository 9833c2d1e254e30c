#ifndef TESTS_SIMULATION_FAULTS_MODEL_WORKER_H_
#define TESTS_SIMULATION_FAULTS_MODEL_WORKER_H_

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "tests/simulation/faults/model_output.h"
#include "tests/simulation/faults/model_tracker.h"
#include "tests/simulation/faults/world.h"
#include "worker/output_committer.h"
#include "worker/session.h"

namespace jobtracker::faults {

// What the workers have in common.
struct Site {
  World& world;
  ModelOutput& output;
  // The tracker that a call goes to, which need not be the leader.
  std::function<ModelTracker&()> find_tracker;
  std::map<JobId, v1::JobSpec> specs;
  std::set<std::string> started_attempts;
  // The attempts whose output each worker serves, by its address.
  std::map<std::string, std::set<std::string>> map_outputs;
};

// A worker process. Its tasks write their own attempt ID as their output.
class ModelWorker final : public Node, private Executor {
 public:
  ModelWorker(Site& site, const std::string& name, int map_slots,
              int reduce_slots);

  // As a new process, with nothing of the old one but its identity.
  void Boot();
  void Crash();

 private:
  struct Running {
    v1::Launch launch;
    OutputCommitter committer;
    bool has_process = true;
    // For a reduce. Only the answer to the latest of its calls counts.
    v1::ListMapOutputsRequest listing;
    int64_t calls = 0;
    std::set<int32_t> fetched;
  };

  void Start(const v1::Launch& launch) override;
  void Commit(const v1::Commit& commit) override;
  void Stop(const std::string& attempt_id) override;
  void Describe(v1::AttemptReport& /*report*/) override {}

  void Call();
  template <typename Response>
  ModelTracker::Callback<Response> IfLatest(
      std::function<void(const Response&)> handle);
  void OnFailure(const absl::Status& status);

  // Runs `step` after a while, unless the attempt has ended by then.
  void Later(const std::string& id, int longest,
             std::function<void(Running&)> step);
  void AskForOutputs(Running& reduce);
  void Fetch(Running& reduce, const v1::ListMapOutputsResponse& page);
  void WorkSoon(Running& attempt);
  absl::Status Work(Running& attempt);
  const v1::JobSpec& SpecOf(const std::string& attempt_id) const;
  std::set<std::string>& map_outputs() {
    return site_.map_outputs[registration_.worker().shuffle().address()];
  }
  // Carries out `change`, or crashes part of the way through it.
  void Finish(Running& attempt, v1::AttemptState success,
              const std::function<absl::Status()>& change);
  void Report(Running& attempt, v1::AttemptState state);

  Site& site_;
  World& world_;
  v1::RegisterRequest registration_;
  std::optional<WorkerSession> session_;
  bool session_is_over_ = false;
  int64_t calls_ = 0;
  std::map<std::string, Running> running_;
};

}  // namespace jobtracker::faults

#endif  // TESTS_SIMULATION_FAULTS_MODEL_WORKER_H_
