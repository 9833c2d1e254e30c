#include "cli/commands/credential_commands.h"

#include "base/text.h"
#include "cli/terminal/output.h"
#include "client/connection/credentials.h"

namespace jobtracker::cli {

absl::Status IssueCredentials(const CredentialFlags& flags,
                              Connection& tracker) {
  ASSIGN_OR_RETURN(
      const v1::Credential issued,
      IssueAccessFile(tracker, flags.name, flags.role, flags.file));
  flags.json ? PrintJson(issued)
             : PrintToStderr(absl::StrCat(
                   "wrote ", flags.file, " for the tracker at ",
                   tracker.access().address(),
                   "; whoever can read it can act as ", issued.name()));
  return absl::OkStatus();
}

absl::Status ListCredentials(const CredentialFlags& flags,
                             Connection& tracker) {
  ASSIGN_OR_RETURN(
      const v1::ListCredentialsResponse list,
      tracker.Call<v1::ListCredentialsResponse>(v1::ListCredentialsRequest()));
  if (flags.json) {
    PrintJson(list);
    return absl::OkStatus();
  }
  Table table;
  table.AddRow("NAME", "ROLE", "ISSUED");
  for (const v1::Credential& credential : list.credentials()) {
    table.AddRow(credential.name(), ShortName(credential.role()),
                 FormatTime(credential.issue_time_ms()));
  }
  table.Print();
  return absl::OkStatus();
}

absl::Status RevokeCredentials(const CredentialFlags& flags,
                               Connection& tracker) {
  v1::RevokeCredentialRequest request;
  request.set_name(ToValidUtf8(flags.name));
  ASSIGN_OR_RETURN(const v1::Credential revoked,
                   tracker.Call<v1::Credential>(request));
  flags.json ? PrintJson(revoked)
             : PrintToStderr("revoked the credentials of " + revoked.name());
  return absl::OkStatus();
}

}  // namespace jobtracker::cli
