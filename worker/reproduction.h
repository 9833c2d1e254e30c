// `job reproduce`: one task of a job, run by its user as a worker would run it.

#ifndef WORKER_REPRODUCTION_H_
#define WORKER_REPRODUCTION_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/connection/connection.h"
#include "jobtracker/v1/job.pb.h"

namespace jobtracker {

struct ReproductionOptions {
  std::string job_id;
  v1::Task task;
  // Local paths. Each is used in place of the shipped file of its name.
  std::vector<std::string> files;
  // An empty directory for all of the task's files.
  std::string directory;
  std::function<absl::Status(absl::string_view)> print_stdout;
  std::function<void(absl::string_view)> print_stderr;
  // For lines about the reproduction itself.
  std::function<void(absl::string_view)> tell;
};

// Nothing is committed, and no limit applies. A reduce's input is made anew, by
// running each of the job's maps. An error is the task's own.
absl::Status ReproduceTask(Connection& tracker,
                           const ReproductionOptions& options);

}  // namespace jobtracker

#endif  // WORKER_REPRODUCTION_H_
