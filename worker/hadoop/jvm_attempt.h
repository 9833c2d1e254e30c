#ifndef WORKER_HADOOP_JVM_ATTEMPT_H_
#define WORKER_HADOOP_JVM_ATTEMPT_H_

#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/time.h"
#include "jobtracker/jvm/jvm.pb.h"
#include "worker/attempt/attempt_context.h"
#include "worker/attempt/attempt_watch.h"
#include "worker/hadoop/jvm_pool.h"
#include "worker/logs/task_logs.h"

namespace jobtracker {

// One attempt of a Java job, in the JVM that runs it. A failure in the JVM is
// returned as an error, after which no more orders may be sent.
class JvmAttempt {
 public:
  // `result` gets the counters and the log's tail.
  JvmAttempt(const AttemptContext& attempt, v1::AttemptReport& result);
  // Passes the JVM on to the next task, or ends it.
  ~JvmAttempt();

  // Fetches all that the attempt needs, and runs it.
  absl::StatusOr<jvm::Event> Run();
  // For an order that changes the job's output. The JVM is killed if `lease`
  // passes with no answer from the tracker. Zero means no limit.
  absl::StatusOr<jvm::Event> AskUnderLease(const jvm::Order& order,
                                           Duration lease);

 private:
  absl::StatusOr<jvm::Event> Begin();
  absl::StatusOr<jvm::Localized> Localize(const jvm::Order::Localize& localize);
  absl::StatusOr<jvm::Event> Ask(Jvm& jvm, const jvm::Order& order);
  absl::StatusOr<jvm::Event> Interpret(absl::StatusOr<jvm::Event> event);
  void CloseLog();

  const AttemptContext& attempt_;
  v1::AttemptReport& result_;
  JvmPool& pool_;
  LogWriter log_;
  bool log_is_closed_ = false;
  const jvm::Localized* localized_ = nullptr;
  std::unique_ptr<TaskJvm> jvm_;
  // Of `jvm_`.
  std::optional<AttemptWatch> watch_;
  // The JVM has carried out its last order, and waits for a new one.
  bool is_idle_ = false;
  bool may_reuse_ = true;
  double least_progress_ = 0;
};

}  // namespace jobtracker

#endif  // WORKER_HADOOP_JVM_ATTEMPT_H_
