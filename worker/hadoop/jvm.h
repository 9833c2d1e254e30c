#ifndef WORKER_HADOOP_JVM_H_
#define WORKER_HADOOP_JVM_H_

#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "jobtracker/jvm/jvm.pb.h"
#include "worker/command/environment.h"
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

  explicit Jvm(KeeperPool& keepers) : process_(keepers) {}

  // `options` are for the shell. `environment` must have the CLASSPATH.
  absl::Status Start(const std::string& directory, const std::string& options,
                     const Environment& environment);

  // Returns the next event that is no mere progress. After an error the JVM is
  // of no more use.
  absl::StatusOr<jvm::Event> Ask(const jvm::Order& order,
                                 const Listener& listener);

  // Has it exit as a program does, so that its shutdown hooks run. Returns once
  // it has, or has had its time for that.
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
