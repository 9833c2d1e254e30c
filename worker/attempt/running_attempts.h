#ifndef WORKER_ATTEMPT_RUNNING_ATTEMPTS_H_
#define WORKER_ATTEMPT_RUNNING_ATTEMPTS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "worker/attempt/running_attempt.h"
#include "worker/session.h"
#include "worker/worker_context.h"

namespace jobtracker {

// The attempts of one session that have started and not ended. It carries out
// the session's orders. Not thread-safe.
class RunningAttempts final : public Executor {
 public:
  struct Callbacks {
    // Gets an attempt's reports, on that attempt's thread.
    RunningAttempt::ReportCallback report;
    // Gets the result of one that could not be started, from within Start.
    RunningAttempt::ReportCallback start_failed;
  };

  RunningAttempts(uint64_t session, WorkerContext& worker, Callbacks callbacks);
  // Stops them, and waits for them.
  ~RunningAttempts() override;

  void Start(const v1::Launch& launch) override;
  void Commit(const v1::Commit& grant) override;
  void Stop(const std::string& attempt_id) override;
  void Describe(v1::AttemptReport& report) override;

  // For one that has reported its final state.
  void Forget(const std::string& attempt_id) { attempts_.erase(attempt_id); }
  // False if it waits for the tracker, or for another attempt's download.
  bool IsWorking(const std::string& attempt_id) const;

 private:
  // Null for one whose thread could not be started.
  RunningAttempt* Find(const std::string& attempt_id) const;

  const uint64_t session_;
  WorkerContext& worker_;
  const Callbacks callbacks_;
  std::map<std::string, std::unique_ptr<RunningAttempt>> attempts_;
};

}  // namespace jobtracker

#endif  // WORKER_ATTEMPT_RUNNING_ATTEMPTS_H_
