#ifndef WORKER_TABLE_STEPS_H_
#define WORKER_TABLE_STEPS_H_

#include "absl/status/status.h"
#include "worker/output_committer.h"
#include "worker/task_runner.h"

namespace jobtracker {

// Set-up, commit or abort of a job that writes a table. Its tasks commit into a
// scratch directory as into any output, which these then publish.
absl::Status RunTableStep(const Assignment& step, FileSystem& fs,
                          OutputCommitter& scratch);

}  // namespace jobtracker

#endif  // WORKER_TABLE_STEPS_H_
