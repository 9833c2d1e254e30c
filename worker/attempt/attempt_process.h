#ifndef WORKER_ATTEMPT_ATTEMPT_PROCESS_H_
#define WORKER_ATTEMPT_ATTEMPT_PROCESS_H_

#include <sys/types.h>

#include <atomic>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "base/time.h"
#include "jobtracker/attempt/attempt.pb.h"
#include "worker/process/framing.h"
#include "worker/process/process.h"
#include "worker/resources/enclosure.h"

namespace jobtracker {

// The worker's handle on an attempt process (see command/attempt_main.h).
// Destroying it kills that process, and waits until all that it has started is
// gone.
class AttemptProcess {
 public:
  using Event = attempt_process::Event;

  // Returns at once. `delegated` is null if the worker has no cgroup.
  static absl::StatusOr<std::unique_ptr<AttemptProcess>> Start(
      DelegatedCgroup* delegated, const JobOwner& owner);
  ~AttemptProcess();

  // Waits until it can take an order, and sets the attempt's limits.
  absl::Status Prepare(const v1::Launch& launch);
  // These two are for after that.
  const Enclosure& enclosure() const { return *enclosure_; }
  Duration total_cpu() const { return total_cpu_; }

  absl::Status Send(const google::protobuf::MessageLite& message);
  // Nothing if none has come in that time. Fails once the process has ended,
  // and all that it has started.
  absl::StatusOr<std::optional<Event>> Receive(int timeout_millis);
  // Whether an idle one has died.
  bool has_died() const;
  // May be called from any thread.
  void Kill() const;

  // See home_cpus.h. Only after Prepare.
  std::optional<int> home_cpu() const { return home_cpu_; }
  void MoveHome(std::optional<int> cpu);

  const JobOwner& owner() const { return owner_; }
  // The job that it has been sent, by CachedJob::directory().
  const std::string& job() const { return job_; }
  void set_job(std::string job, bool has_secrets) {
    job_ = std::move(job);
    has_had_secrets_ |= has_secrets;
  }
  bool has_had_secrets() const { return has_had_secrets_; }

 private:
  AttemptProcess(HelperProcess process, DelegatedCgroup* delegated,
                 JobOwner owner)
      : process_(std::move(process)),
        delegated_(delegated),
        owner_(std::move(owner)) {}

  // Says how it has ended, and leaves it for the destructor to reap.
  absl::Status DescribeEnd() const;

  const HelperProcess process_;
  DelegatedCgroup* const delegated_;
  const JobOwner owner_;
  std::atomic<pid_t> supervisor_ = 0;
  std::optional<Enclosure> enclosure_;
  FrameReader events_;
  Duration total_cpu_{};
  std::optional<int> home_cpu_;
  std::string job_;
  bool has_had_secrets_ = false;
};

// Idle attempt processes, kept for reuse: starting one costs far more than
// starting a command. Thread-safe.
class AttemptProcessPool {
 public:
  explicit AttemptProcessPool(DelegatedCgroup* delegated)
      : delegated_(delegated) {}

  // One of that owner's. Prefers one that has been sent that job.
  absl::StatusOr<std::unique_ptr<AttemptProcess>> Take(const std::string& job,
                                                       const JobOwner& owner);
  // Starts one in the background, so that the first task need not wait for it.
  // If that fails, Take will say why.
  void StartOne();
  void Return(std::unique_ptr<AttemptProcess> process);
  // Ends those that have been idle for long. It keeps the last, unless that has
  // had secrets.
  void Trim(Time now);

 private:
  struct Idle {
    std::unique_ptr<AttemptProcess> process;
    Time since;
  };

  // Null if there is none. It is another owner's if this one has none.
  std::unique_ptr<AttemptProcess> TakeIdle(const std::string& job,
                                           const JobOwner& owner);

  DelegatedCgroup* const delegated_;
  Mutex mutex_;
  // The longest idle first.
  std::deque<Idle> idle_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // WORKER_ATTEMPT_ATTEMPT_PROCESS_H_
