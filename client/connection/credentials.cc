#include "client/connection/credentials.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/strings/ascii.h"
#include "base/files.h"
#include "base/secrets.h"
#include "base/text.h"
#include "proto/text/access_json.h"

namespace jobtracker {

absl::StatusOr<v1::Role> ParseRole(absl::string_view text) {
  v1::Role role = v1::ROLE_UNSPECIFIED;
  v1::Role_Parse("ROLE_" + absl::AsciiStrToUpper(text), &role);
  if (role != v1::ROLE_UNSPECIFIED) return role;
  return Invalid("'", text, "' is not a role; choose admin, user or worker");
}

absl::StatusOr<v1::Credential> IssueAccessFile(Connection& tracker,
                                               const std::string& name,
                                               v1::Role role,
                                               const std::string& path) {
  // Create the file first, so that no token is issued that cannot be saved.
  ASSIGN_OR_RETURN(const UniqueFd file,
                   OpenFile(path, O_WRONLY | O_CREAT | O_EXCL, 0600));
  const std::string token = RandomToken();
  v1::IssueCredentialRequest request;
  request.set_name(ToValidUtf8(name));
  request.set_role(role);
  request.set_token_sha256(Sha256(token));
  absl::StatusOr<v1::Credential> issued = tracker.Call<v1::Credential>(request);
  if (!issued.ok()) {
    unlink(path.c_str());
    return issued;
  }
  v1::Access access = tracker.access();
  access.set_token(token);
  RETURN_IF_ERROR(Annotate(path, WriteAll(file.get(), AccessToJson(access))));
  return issued;
}

}  // namespace jobtracker
