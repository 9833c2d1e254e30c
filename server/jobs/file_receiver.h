#ifndef SERVER_JOBS_FILE_RECEIVER_H_
#define SERVER_JOBS_FILE_RECEIVER_H_

#include <cstdint>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "jobtracker/v1/job.pb.h"
#include "server/jobs/uploads.h"
#include "server/limits.h"
#include "server/runtime/tracker_loop.h"
#include "server/store/job_files.h"
#include "splitmeta/job_files.h"

namespace jobtracker {

// Stores files of one job as they arrive, reserving room before each write. The
// caller holds the ledger's lock on the job.
class FileReceiver {
 public:
  // For a new job.
  FileReceiver(TrackerLoop& loop, const Limits& limits, const JobId& id,
               const v1::JobSpec& spec);
  // For the revision that follows `files`.
  FileReceiver(TrackerLoop& loop, const Limits& limits, const JobId& id,
               const v1::JobSpec& spec, FileRevisions files);

  // Checks that the job may have files of these sizes, and sets room aside.
  absl::Status Admit(int64_t meta_info_bytes, int64_t other_bytes,
                     bool is_whole_size);
  // The upload must have exactly these files. Returns job.splitmetainfo, if
  // that is one of them.
  absl::StatusOr<std::string> Receive(const Upload& upload,
                                      std::set<std::string> names);
  // Stores the job file, and sets room aside for the records of so many tasks.
  absl::Status Finish(const v1::JobSpec& spec, int64_t tasks);

  // With the files that have been received.
  const FileRevisions& files() const { return files_; }

 private:
  // Makes the file one of this revision's, and returns its stored name.
  std::string Revise(absl::string_view name);

  TrackerLoop& loop_;
  const Limits& limits_;
  const JobId id_;
  const std::string user_;
  // What the job takes of the store without the files that arrive.
  const int64_t other_rows_bytes_;
  const int32_t revision_ = 0;
  FileRevisions files_;
  int64_t announced_meta_info_bytes_ = 0;
  JobFilesWriter writer_;
};

}  // namespace jobtracker

#endif  // SERVER_JOBS_FILE_RECEIVER_H_
