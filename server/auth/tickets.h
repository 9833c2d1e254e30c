#ifndef SERVER_AUTH_TICKETS_H_
#define SERVER_AUTH_TICKETS_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/secrets.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "server/auth/legacy_signatures.h"

namespace jobtracker {

// All that the tracker signs. A signature lets any tracker of the cluster, now
// or after a restart, recognize what another handed out without having stored
// it. Each use has an HMAC key of its own, derived from the cluster's secret.
//
// Thread-safe, but threads that sign often should each have their own.
class Tickets {
 public:
  // `cluster_secret` is SecretsRecord.ticket_key.
  explicit Tickets(absl::string_view cluster_secret);

  // Launch.ticket. Launches are not stored, so nothing else keeps a worker from
  // telling a restarted tracker that another worker's attempt is its own.
  uint64_t ForAttempt(uint64_t session, absl::string_view attempt_id) const;
  // kPermissionDenied unless every report carries its launch's ticket.
  absl::Status CheckReports(const v1::HeartbeatRequest& request) const;

  // NewJobIdResponse.ticket, which shows that the ID was issued to this user.
  uint64_t ForJobId(absl::string_view job_id, absl::string_view user) const;
  bool IsForJobId(uint64_t ticket, absl::string_view job_id,
                  absl::string_view user) const;

  // Launch.shuffle_key, which is the same in all of a job's launches.
  std::string ShuffleKey(absl::string_view job_file,
                         absl::string_view job_uuid) const;

  // RegisterResponse.data_key, which signs the data grants for one worker.
  std::string DataKey(uint64_t session) const;

  // The signature in a pass for the web page. It covers the digest of the
  // holder's token, so that revoking the token revokes the pass.
  std::string SignPass(absl::string_view token_sha256,
                       absl::string_view claim) const;
  bool IsPassSignature(absl::string_view signature,
                       absl::string_view token_sha256,
                       absl::string_view claim) const;

 private:
  const Hmac attempts_;
  const Hmac job_ids_;
  const Hmac shuffle_keys_;
  const Hmac data_keys_;
  const Hmac passes_;
  const LegacySignatures legacy_;
};

}  // namespace jobtracker

#endif  // SERVER_AUTH_TICKETS_H_
