#ifndef CLIENT_CONNECTION_ACCESS_H_
#define CLIENT_CONNECTION_ACCESS_H_

#include <string>

#include "absl/status/statusor.h"
#include "jobtracker/v1/access.pb.h"

namespace jobtracker {

// $XDG_STATE_HOME/jobtracker, or ~/.local/state/jobtracker.
std::string DefaultStateDirectory();

// `given` if it is not empty, else $JOBTRACKER_ACCESS, else the file in the
// default state directory.
std::string AccessFilePath(const std::string& given);

// kNotFound if the file is missing.
absl::StatusOr<v1::Access> ReadAccessFile(const std::string& path);
// `path` is only used in error messages, which never quote the secret text.
absl::StatusOr<v1::Access> ParseAccess(absl::string_view text,
                                       const std::string& path);

}  // namespace jobtracker

#endif  // CLIENT_CONNECTION_ACCESS_H_
