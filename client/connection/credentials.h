#ifndef CLIENT_CONNECTION_CREDENTIALS_H_
#define CLIENT_CONNECTION_CREDENTIALS_H_

#include <string>

#include "absl/status/statusor.h"
#include "client/connection/connection.h"
#include "jobtracker/v1/admin_service.pb.h"

namespace jobtracker {

// "admin", "user" or "worker", in upper or lower case.
absl::StatusOr<v1::Role> ParseRole(absl::string_view text);

// Registers a new token with the tracker, and writes an access file with it to
// `path`, which must not exist.
absl::StatusOr<v1::Credential> IssueAccessFile(Connection& tracker,
                                               const std::string& name,
                                               v1::Role role,
                                               const std::string& path);

}  // namespace jobtracker

#endif  // CLIENT_CONNECTION_CREDENTIALS_H_
