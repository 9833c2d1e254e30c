#ifndef TESTS_SIMULATION_FAULTS_MODEL_TRACKER_H_
#define TESTS_SIMULATION_FAULTS_MODEL_TRACKER_H_

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "server/auth/tickets.h"
#include "server/core/tracker.h"
#include "server/store/store.h"
#include "tests/simulation/faults/model_job.h"
#include "tests/simulation/faults/world.h"

namespace jobtracker::faults {

// What is synced to the store that the trackers share.
class Disk {
 public:
  Store& store() { return *store_; }
  // Each new leader gets a term, and only the latest may write.
  int BeginTerm();
  bool IsLatest(int term) const { return term == term_; }
  void Apply(const WriteBatch& batch);

  // Stores the job file and job.splitmetainfo, as these revisions name them.
  void WriteJobFiles(const JobId& id, const FileRevisions& files,
                     const v1::JobSpec& spec, const std::string& meta_info);
  // The job as a new leader would find it, or null.
  const JobInProgress* Job(const JobId& id);
  std::unique_ptr<JobInProgress> Load(
      const JobId& id, std::optional<NextRun> next_run = std::nullopt);

  Time full_until;

 private:
  std::unique_ptr<Store> store_ = OpenMemoryStore();
  int term_ = 0;
  std::map<JobId, std::unique_ptr<JobInProgress>> loaded_;
};

// A tracker process. One that has been replaced while paused goes on as if it
// still led, which its lease would prevent: safety must not rest on clocks.
class ModelTracker : public Node {
 public:
  template <typename Response>
  using Callback = std::function<void(absl::StatusOr<Response>)>;

  ModelTracker(World& world, Disk& disk, SchedulerConfig config)
      : Node(world), world_(world), disk_(disk), config_(std::move(config)) {}

  bool leads() const { return tracker_ != nullptr && disk_.IsLatest(term_); }
  // It must be up.
  const Tracker& tracker() const { return *tracker_; }
  void TakeOver();
  void Crash();

  // Runs `call` in an iteration of the tracker's event loop, if it is up.
  void Deliver(const std::function<void(Tracker&)>& call);

  // These come over the network, and answer over it.
  void Register(const v1::RegisterRequest& request,
                const Callback<v1::RegisterResponse>& done);
  void Heartbeat(const v1::HeartbeatRequest& request,
                 const Callback<v1::HeartbeatResponse>& done);

  void SubmitPlan(const AttemptId& attempt, const ModelJob& job,
                  const Callback<Done>& done);
  void ListMapOutputs(const v1::ListMapOutputsRequest& request,
                      const Callback<v1::ListMapOutputsResponse>& done);

 private:
  static constexpr absl::string_view kClusterSecret = "secret";

  void RunIteration(const std::function<void(Tracker&)>& call);
  void Write(const std::shared_ptr<const WriteBatch>& batch);
  void RecordLateAttempts(const v1::HeartbeatRequest& request);
  void CheckMayReadJobFiles(SessionId session,
                            const v1::HeartbeatResponse& response);
  void CheckPredecessors(const v1::HeartbeatResponse& response);
  void CheckIsStored(const v1::HeartbeatResponse& response);
  void CheckIsStored(const JobId& id,
                     const v1::ListMapOutputsResponse& response);

  World& world_;
  Disk& disk_;
  const SchedulerConfig config_;
  const Tickets tickets_{kClusterSecret};
  int term_ = 0;
  Time next_iteration_ = kNever;
  std::unique_ptr<Tracker> tracker_;
  // Attempts that were first reported after another had done their task.
  std::set<AttemptId> late_attempts_;
};

}  // namespace jobtracker::faults

#endif  // TESTS_SIMULATION_FAULTS_MODEL_TRACKER_H_
