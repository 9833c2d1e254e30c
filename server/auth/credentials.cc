#include "server/auth/credentials.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/certificates.h"
#include "base/clock.h"
#include "base/secrets.h"
#include "base/status.h"
#include "server/auth/tickets.h"
#include "server/convert/views.h"
#include "server/store/records.h"

namespace jobtracker {
namespace {

using records::CredentialRecord;
using records::SecretsRecord;

// The credential in the trackers' own access files.
constexpr const char* kOwnName = "admin";
constexpr size_t kMaxCredentials = 20'000;
constexpr size_t kMaxNameBytes = 64;

void RenewToken(SecretsRecord& secrets) {
  secrets.set_token(RandomToken());
  secrets.set_token_time_ms(ToMillis(Now()));
}

v1::Credential ToCredential(const CredentialRecord& record) {
  v1::Credential credential;
  credential.set_name(record.identity().name());
  credential.set_role(static_cast<v1::Role>(record.identity().role()));
  credential.set_issue_time_ms(record.identity().issue_time_ms());
  return credential;
}

CredentialRecord MakeRecord(const std::string& name, v1::Role role,
                            int64_t time_ms, const std::string& digest) {
  CredentialRecord record;
  record.mutable_identity()->set_name(name);
  record.mutable_identity()->set_role(role);
  record.mutable_identity()->set_issue_time_ms(time_ms);
  record.set_token_sha256(digest);
  return record;
}

// A pass is this, followed by its signature.
std::string ClaimOfPass(const std::string& name, int64_t expiry_ms) {
  return absl::StrCat(name, ":", expiry_ms, ":");
}

}  // namespace

absl::Status CheckCredentialName(absl::string_view name) {
  if (name.size() > kMaxNameBytes) {
    return Invalid("the name is over the limit of ", kMaxNameBytes, " bytes");
  }
  if (!name.empty() && std::ranges::all_of(name, [](char c) {
        return absl::ascii_isalnum(c) || absl::StrContains("._@-", c);
      })) {
    return absl::OkStatus();
  }
  return Invalid("'", name, "' is no name; use letters, digits and ._@-");
}

absl::Status Credentials::Open() {
  ASSIGN_OR_RETURN(const TlsIdentity tls, MakeTlsIdentity());
  SecretsRecord fresh;
  RenewToken(fresh);
  fresh.set_ticket_key(RandomToken());
  fresh.set_authority(tls.authority);
  fresh.set_server_name(tls.server_name);
  fresh.set_certificate(tls.certificate);
  fresh.set_key(tls.key);
  RETURN_IF_ERROR(
      store_
          .PutWithoutLease({records::kSecretsKey, fresh.SerializeAsString()},
                           /*replace=*/false)
          .status());
  return Reload();
}

absl::Status Credentials::Reload() {
  const MutexLock lock(change_mutex_);
  return Load();
}

SecretsRecord Credentials::secrets() const {
  const MutexLock lock(mutex_);
  return secrets_;
}

std::optional<v1::Credential> Credentials::Identify(
    absl::string_view token) const {
  const std::string digest = Sha256(token);
  const MutexLock lock(mutex_);
  const auto found = by_digest_.find(digest);
  if (found == by_digest_.end()) return std::nullopt;
  return found->second;
}

v1::ListCredentialsResponse Credentials::List() const {
  const MutexLock lock(mutex_);
  v1::ListCredentialsResponse list;
  for (const auto& [name, record] : by_name_)
    *list.add_credentials() = ToCredential(record);
  return list;
}

absl::StatusOr<v1::Credential> Credentials::Issue(
    Store& leader_store, const v1::IssueCredentialRequest& request) {
  RETURN_IF_ERROR(CheckCredentialName(request.name()));
  if (!IsSet(request.role())) return Invalid("no such role");
  const std::string& digest = request.token_sha256();
  if (const std::string of_nothing = Sha256("");
      digest.size() != of_nothing.size() || digest == of_nothing) {
    return Invalid("token_sha256 is not the SHA-256 of a token");
  }

  const MutexLock lock(change_mutex_);
  if (const std::optional<CredentialRecord> old = Find(request.name())) {
    if (old->token_sha256() == digest &&
        old->identity().role() == request.role()) {
      return ToCredential(*old);
    }
    return absl::AlreadyExistsError(absl::StrCat(
        request.name(),
        " has credentials already; revoke them first, or choose another name"));
  }
  RETURN_IF_ERROR(CheckNew(digest));
  const CredentialRecord record =
      MakeRecord(request.name(), request.role(), ToMillis(Now()), digest);
  RETURN_IF_ERROR(
      Write(leader_store, {.puts = {{records::kCredentials + request.name(),
                                     record.SerializeAsString()}}}));
  return ToCredential(record);
}

std::string Credentials::MakePass(const std::string& name, Time expiry) const {
  const std::optional<CredentialRecord> record = Find(name);
  if (!record) return "";
  const std::string claim = ClaimOfPass(name, ToMillis(expiry));
  return claim + Tickets(secrets().ticket_key())
                     .SignPass(record->token_sha256(), claim);
}

std::optional<v1::Credential> Credentials::CheckPass(absl::string_view pass,
                                                     Time now) const {
  const std::vector<std::string> parts = absl::StrSplit(pass, ':');
  int64_t expiry_ms = 0;
  if (parts.size() != 3 || !absl::SimpleAtoi(parts[1], &expiry_ms) ||
      FromMillis(expiry_ms) < now) {
    return std::nullopt;
  }
  const std::string claim = ClaimOfPass(parts[0], expiry_ms);
  const std::optional<CredentialRecord> record = Find(parts[0]);
  if (!record || !absl::StartsWith(pass, claim) ||
      !Tickets(secrets().ticket_key())
           .IsPassSignature(parts[2], record->token_sha256(), claim)) {
    return std::nullopt;
  }
  return ToCredential(*record);
}

absl::StatusOr<v1::Credential> Credentials::Revoke(Store& leader_store,
                                                   const std::string& name) {
  const MutexLock lock(change_mutex_);
  const std::optional<CredentialRecord> old = Find(name);
  if (!old) {
    return absl::NotFoundError(absl::StrCat(
        "'", name,
        "' has no credentials; `jobtracker credentials list` shows who has"));
  }
  const v1::Credential revoked = ToCredential(*old);
  WriteBatch batch;
  if (name == kOwnName) {
    SecretsRecord renewed = secrets();
    RenewToken(renewed);
    batch.puts.push_back({records::kSecretsKey, renewed.SerializeAsString()});
  } else {
    batch.deletions.push_back(KeyRange::Only(records::kCredentials + name));
  }
  RETURN_IF_ERROR(Write(leader_store, batch));
  return revoked;
}

absl::Status Credentials::Load() {
  ASSIGN_OR_RETURN(const auto secrets,
                   records::Get<SecretsRecord>(store_, records::kSecretsKey));
  if (!secrets || secrets->token().empty() || secrets->ticket_key().empty()) {
    return absl::DataLossError("the cluster's stored secrets are damaged");
  }
  std::map<std::string, CredentialRecord> by_name = {
      {kOwnName, MakeRecord(kOwnName, v1::ROLE_ADMIN, secrets->token_time_ms(),
                            Sha256(secrets->token()))}};
  RETURN_IF_ERROR(store_.ForEach(
      KeyRange::Under(records::kCredentials), [&](const Row& row) {
        // A damaged record lets no one in, and its name can be issued again.
        if (const auto record = records::Parse<CredentialRecord>(row);
            record.ok()) {
          by_name.emplace(record->identity().name(), *record);
        }
        return absl::OkStatus();
      }));
  absl::flat_hash_map<std::string, v1::Credential> by_digest;
  for (const auto& [name, record] : by_name)
    by_digest[record.token_sha256()] = ToCredential(record);

  const MutexLock lock(mutex_);
  secrets_ = *secrets;
  by_name_.swap(by_name);
  by_digest_.swap(by_digest);
  return absl::OkStatus();
}

absl::Status Credentials::Write(Store& leader_store, const WriteBatch& batch) {
  // A write that fails may have happened all the same.
  absl::Status status = leader_store.Write(batch);
  status.Update(Load());
  return status;
}

std::optional<CredentialRecord> Credentials::Find(
    const std::string& name) const {
  const MutexLock lock(mutex_);
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return std::nullopt;
  return found->second;
}

absl::Status Credentials::CheckNew(const std::string& digest) const {
  const MutexLock lock(mutex_);
  if (by_digest_.contains(digest)) return Invalid("that token is in use");
  if (by_name_.size() < kMaxCredentials) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("over the limit of ", kMaxCredentials, " credentials"));
}

}  // namespace jobtracker
