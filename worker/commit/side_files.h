#ifndef WORKER_COMMIT_SIDE_FILES_H_
#define WORKER_COMMIT_SIDE_FILES_H_

#include <string>

#include "absl/status/status.h"
#include "storage/file_system.h"

namespace jobtracker {

// Copies what is in the local directory `from` into `to`, which exists. It is
// for a command's side files, if the command cannot write to `fs` itself.
absl::Status UploadSideFiles(const std::string& from, FileSystem& fs,
                             const std::string& to);

}  // namespace jobtracker

#endif  // WORKER_COMMIT_SIDE_FILES_H_
