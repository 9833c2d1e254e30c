#ifndef WORKER_HADOOP_JVM_POOL_H_
#define WORKER_HADOOP_JVM_POOL_H_

#include <atomic>
#include <cstdint>
#include <deque>
#include <future>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/clock.h"
#include "base/mutex.h"
#include "worker/cache/job_cache.h"
#include "worker/hadoop/jvm.h"

namespace jobtracker {

// A JVM for one job's tasks, in a working directory of its own.
struct TaskJvm {
  ~TaskJvm();

  std::shared_ptr<CachedJob> job;
  const jvm::JvmSettings* settings = nullptr;
  std::string directory;
  // The names in `directory` before its first task.
  std::vector<std::string> first_files;
  std::unique_ptr<Jvm> jvm;
  Time idle_since;
};

// Starts a worker's JVMs, and keeps them for a while between a job's tasks.
// Thread-safe.
class JvmPool {
 public:
  // `class_path` has Hadoop's jars. The adapter's is added if it lies beside
  // this program. JVMs work under `directory`.
  JvmPool(SupervisorPool& supervisors, Environment environment,
          const std::string& class_path, std::string directory);
  // Waits for the idle ones to shut down.
  ~JvmPool() { Trim(kNever); }

  // Whether a JVM starts, and finds its classes.
  absl::Status Check();

  // Starts a JVM that has none of a job's classes.
  absl::StatusOr<std::unique_ptr<Jvm>> StartPlain(const std::string& directory);

  // An idle JVM of `job` with these settings, or else a new one. `settings`
  // must be part of `localized`, which must be `job`'s.
  absl::StatusOr<std::unique_ptr<TaskJvm>> Take(
      CachedJob& job, const jvm::Localized& localized,
      const jvm::JvmSettings& settings);
  // Keeps `jvm` for another task, and leaves null in its place. Does nothing if
  // its task left files, which the next must not find.
  void Offer(std::unique_ptr<TaskJvm>& jvm);
  // Shuts down those that have been idle for long, without waiting for them.
  void Trim(Time now);

 private:
  std::unique_ptr<TaskJvm> TakeIdle(const CachedJob& job,
                                    const jvm::JvmSettings& settings);
  void ShutDownLongestIdle() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  SupervisorPool& supervisors_;
  Environment environment_;
  const std::string directory_;
  std::atomic<int64_t> started_ = 0;
  Mutex mutex_;
  // The longest idle first.
  std::deque<std::unique_ptr<TaskJvm>> idle_ ABSL_GUARDED_BY(mutex_);
  std::list<std::future<void>> shutdowns_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // WORKER_HADOOP_JVM_POOL_H_
