#ifndef WORKER_HADOOP_JVM_H_
#define WORKER_HADOOP_JVM_H_

#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "jobtracker/jvm/jvm.pb.h"
#include "worker/process/environment.h"
#include "worker/process/process.h"

namespace jobtracker {

// A JVM that runs the adapter's TaskMain, and takes one order after another.
class Jvm {
 public:
  struct Listener {
    // Its standard output and standard error both.
    absl::FunctionRef<void(absl::string_view)> on_log;
    absl::FunctionRef<void(const jvm::Event::Progress&)> on_progress;
  };

  explicit Jvm(SupervisorPool& supervisors) : process_(supervisors) {}

  // `options` are for the shell. `environment` must have the CLASSPATH.
  absl::Status Start(const std::string& directory, const std::string& options,
                     const Environment& environment);

  // Sends an order, and returns its answer. Progress and log output go to
  // `listener` meanwhile. After an error the JVM cannot be used again.
  absl::StatusOr<jvm::Event> Ask(const jvm::Order& order,
                                 const Listener& listener);

  // Tells it to exit normally, so that its shutdown hooks run. Waits up to 30
  // seconds for that.
  void ShutDown(absl::FunctionRef<void(absl::string_view)> on_log);

  pid_t pid() const { return process_.pid(); }
  bool has_exited() const;
  // May be called from any thread.
  void Kill() { process_.Kill(); }

 private:
  // Nothing if `received_` holds no whole event.
  absl::StatusOr<std::optional<jvm::Event>> TakeEvent();

  Process process_;
  std::string received_;
};

}  // namespace jobtracker

#endif  // WORKER_HADOOP_JVM_H_
