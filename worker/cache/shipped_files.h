#ifndef WORKER_CACHE_SHIPPED_FILES_H_
#define WORKER_CACHE_SHIPPED_FILES_H_

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "jobtracker/v1/job.pb.h"
#include "worker/cache/interruptible_mutex.h"
#include "worker/cache/job_file_source.h"

namespace jobtracker {

// This worker's copies of the files that were submitted with a job. Its
// attempts share them, so single files are read-only. What is in a directory
// has the modes that it was shipped with. Thread-safe.
class ShippedFiles {
 public:
  // `job_file` is Launch.job_file. The copies go under `job_directory`.
  ShippedFiles(const std::string& job_file, const std::string& job_directory);

  // Downloads those that are not on disk, so a file that was removed comes
  // back.
  absl::Status Download(const v1::JobSpec& spec, JobFileSource& source);
  // Downloads them, and makes a symbolic link to each in `into`.
  absl::Status Link(const v1::JobSpec& spec, JobFileSource& source,
                    const std::string& into);

  const std::string& directory() const { return directory_; }
  std::string PathOf(absl::string_view name) const;

 private:
  absl::Status DownloadIfMissing(const v1::ShippedFile& shipped,
                                 JobFileSource& source);

  const std::string uri_prefix_;
  const std::string directory_;
  // A download is written here, and renamed once it is complete.
  const std::string partial_path_;
  InterruptibleMutex download_mutex_;
};

}  // namespace jobtracker

#endif  // WORKER_CACHE_SHIPPED_FILES_H_
