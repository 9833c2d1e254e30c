// `jobtracker credentials ...`

#ifndef CLI_COMMANDS_CREDENTIAL_COMMANDS_H_
#define CLI_COMMANDS_CREDENTIAL_COMMANDS_H_

#include <string>

#include "absl/status/status.h"
#include "cli/commands/remote.h"
#include "jobtracker/v1/admin_service.pb.h"

namespace jobtracker::cli {

struct CredentialFlags : RemoteFlags {
  std::string name;
  v1::Role role = v1::ROLE_UNSPECIFIED;
  std::string file;
};

absl::Status IssueCredentials(const CredentialFlags& flags,
                              Connection& tracker);
absl::Status ListCredentials(const CredentialFlags& flags, Connection& tracker);
absl::Status RevokeCredentials(const CredentialFlags& flags,
                               Connection& tracker);

}  // namespace jobtracker::cli

#endif  // CLI_COMMANDS_CREDENTIAL_COMMANDS_H_
