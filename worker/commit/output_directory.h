#ifndef WORKER_COMMIT_OUTPUT_DIRECTORY_H_
#define WORKER_COMMIT_OUTPUT_DIRECTORY_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "splitmeta/ids.h"
#include "storage/existing_output.h"
#include "storage/file_system.h"

namespace jobtracker {

// A job's output directory, OUT, as one attempt sees it: its paths, which job
// owns it, and the renames that change it. docs/protocol.md has the layout.
//
// Every change is a rename out of or into the attempt's fence: a directory that
// it makes once, before it has a commit grant. So another attempt can stop this
// one from changing anything, by moving that directory away.
class OutputDirectory {
 public:
  enum class Owner : uint8_t { kUnknown, kThisJob, kAnotherJob };

  // `path` is OUT. It is `spec.output()`, or lies beside that.
  OutputDirectory(FileSystem& fs, absl::string_view path,
                  const v1::JobSpec& spec, const v1::Launch& launch,
                  const AttemptId& attempt);

  const std::string& path() const { return path_; }
  std::string PathOf(absl::string_view name) const;
  const std::string& job_directory() const { return job_directory_; }
  const std::string& run_directory() const { return run_directory_; }
  // An empty directory, under the run's, that is named after the job's UUID.
  std::string OwnerMark() const;
  // A file that an abort leaves, so that a retry knows the part files for this
  // job's.
  std::string RetryMark() const;
  std::string PartName(const AttemptId& attempt) const;
  // Whether `name` is that of any task's part.
  bool IsPartName(absl::string_view name) const;
  // Where a task's standard output is written. It has a hidden name, so that
  // the command does not change it by accident.
  std::string PartDraft() const;
  // A task's fence is where it writes. A step's lies beside OUT, since a step
  // may have to make or move OUT itself.
  std::string FenceOf(const AttemptId& attempt) const;
  const std::string& fence() const { return fence_; }

  absl::StatusOr<Owner> FindOwner();
  absl::StatusOr<bool> IsAnotherJobs(const std::string& run_directory);
  // The directories of all the job's runs that are still there.
  absl::StatusOr<std::vector<std::string>> ListRuns();

  // Writes a small file, which appears whole or not at all.
  absl::Status Put(const std::string& path, absl::string_view content);
  // Moves `path`, if it exists, into the fence, and so out of sight.
  absl::Status Discard(const std::string& path);

  // If the command has itself written a file with the part's name, this uses
  // that file as the part.
  absl::Status AdoptPart();
  // Moves these files from the fence into OUT, and then the attempt's part.
  absl::Status CommitFiles(std::span<const std::string> side_files);
  // Fences an attempt of a task, and discards whatever it had committed in the
  // run with this directory. kAlreadyExists means that a file was left, since
  // it may be another task's.
  absl::Status RevokeTask(const AttemptId& attempt,
                          const std::string& run_directory);
  // Revokes the other attempts at this task that have listed side files.
  absl::Status RevokeUnknownAttempts();

 private:
  // The attempts that have listed side files in a run.
  absl::StatusOr<std::vector<AttemptId>> ListSideFileOwners(
      const std::string& run_directory);
  absl::Status CheckSideFile(const std::string& name);
  absl::StatusOr<std::vector<std::string>> ReadSideFileList(
      const std::string& path);
  absl::Status DiscardSideFiles(const AttemptId& attempt,
                                const std::string& run_directory);

  FileSystem& fs_;
  const std::string path_;
  const std::string uuid_;
  const AttemptId attempt_;
  const int32_t parts_;
  const std::string part_suffix_;
  const std::string job_directory_;
  const std::string run_directory_;
  const std::string fence_;
  int discarded_ = 0;
};

}  // namespace jobtracker

#endif  // WORKER_COMMIT_OUTPUT_DIRECTORY_H_
