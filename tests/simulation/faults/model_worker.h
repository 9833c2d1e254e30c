#ifndef TESTS_SIMULATION_FAULTS_MODEL_WORKER_H_
#define TESTS_SIMULATION_FAULTS_MODEL_WORKER_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "tests/simulation/faults/model_attempt.h"
#include "tests/simulation/faults/site.h"
#include "worker/session.h"

namespace jobtracker::faults {

// A worker process.
class ModelWorker final : public Node, private Executor {
 public:
  // `given` has its host, slots, resources and labels.
  ModelWorker(Site& site, const v1::WorkerInfo& given);

  // As a new process, with nothing of the old one but its identity.
  void Boot();
  void Crash();

 private:
  struct Running {
    std::unique_ptr<ModelAttempt> attempt;
    bool has_slots = true;
    bool has_processes = true;
    // For a reduce. Only the answer to the latest of its calls counts.
    v1::ListMapOutputsRequest listing;
    int64_t calls = 0;
    std::set<int32_t> fetched;
  };

  void Start(const v1::Launch& launch) override;
  void Commit(const v1::Commit& commit) override;
  void Stop(const std::string& attempt_id) override;
  void Describe(v1::AttemptReport& report) override;

  void CheckRoomFor(const v1::Launch& launch) const;
  void Call();
  template <typename Response>
  ModelTracker::Callback<Response> IfLatest(
      std::function<void(const Response&)> handle);
  void OnFailure(const absl::Status& status);

  void AskForOutputs(Running& reduce);
  void Fetch(Running& reduce, const v1::ListMapOutputsResponse& page);
  std::set<std::string>& map_outputs() {
    return site_.map_outputs[registration_.worker().shuffle().address()];
  }
  void Report(const v1::AttemptReport& report);

  Site& site_;
  World& world_;
  v1::RegisterRequest registration_;
  std::optional<WorkerSession> session_;
  bool session_is_over_ = false;
  int64_t calls_ = 0;
  Time lease_renewed_;
  // By the job's UUID and run.
  std::map<std::pair<std::string, int>, SpareDirectories> spare_fences_;
  std::map<std::string, Running> running_;
};

}  // namespace jobtracker::faults

#endif  // TESTS_SIMULATION_FAULTS_MODEL_WORKER_H_
