#ifndef SERVER_AUTH_CREDENTIALS_H_
#define SERVER_AUTH_CREDENTIALS_H_

#include <map>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "base/time.h"
#include "jobtracker/v1/admin_service.pb.h"
#include "server/store/records.pb.h"
#include "server/store/store.h"

namespace jobtracker {

// The credential that a call was made with.
using Caller = v1::Credential;

// The credentials that may call the cluster, and its secrets. They are kept in
// the store, and this holds a copy in memory. Thread-safe.
class Credentials {
 public:
  explicit Credentials(Store& store) : store_(store) {}

  // Makes the cluster's secrets if the store has none. Call it first.
  absl::Status Open();
  // Picks up the changes that another tracker has made.
  absl::Status Reload();

  records::SecretsRecord secrets() const;
  // Never waits for the store.
  std::optional<v1::Credential> Identify(absl::string_view token) const;
  v1::ListCredentialsResponse List() const;

  // A pass signs its holder in to the web page, until it expires or their
  // credentials are revoked.
  std::string MakePass(const std::string& name, Time expiry) const;
  std::optional<v1::Credential> CheckPass(absl::string_view pass,
                                          Time now) const;

  // Only the leader calls these, with its LeaderStore. The change is stored and
  // in force when they return.
  absl::StatusOr<v1::Credential> Issue(
      Store& leader_store, const v1::IssueCredentialRequest& request);
  absl::StatusOr<v1::Credential> Revoke(Store& leader_store,
                                        const std::string& name);

 private:
  absl::Status Load() ABSL_EXCLUSIVE_LOCKS_REQUIRED(change_mutex_);
  absl::Status Write(Store& leader_store, const WriteBatch& batch)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(change_mutex_);
  std::optional<records::CredentialRecord> Find(const std::string& name) const;
  // Whether one more credential, with this token, can be issued.
  absl::Status CheckNew(const std::string& digest) const;

  Store& store_;
  // Held from checking a change until it is stored and in force.
  Mutex change_mutex_;

  // Never held while waiting for the store.
  mutable Mutex mutex_;
  records::SecretsRecord secrets_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, records::CredentialRecord> by_name_
      ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::string, v1::Credential> by_digest_
      ABSL_GUARDED_BY(mutex_);
};

absl::Status CheckCredentialName(absl::string_view name);

}  // namespace jobtracker

#endif  // SERVER_AUTH_CREDENTIALS_H_
