#include "server/auth/tickets.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace jobtracker {
namespace {

// Changing a use's name would invalidate all that has been signed for it.
Hmac KeyFor(absl::string_view use, absl::string_view cluster_secret) {
  const Hmac::Digest key = Hmac(cluster_secret).Sign(use);
  return Hmac({key.data(), key.size()});
}

// The first 64 bits, big-endian.
uint64_t AsTicket(const Hmac::Digest& digest) {
  uint64_t ticket = 0;
  for (size_t i = 0; i < sizeof(ticket); ++i) {
    ticket = ticket << 8 | static_cast<unsigned char>(digest[i]);
  }
  return ticket;
}

// The first 128 bits, in hexadecimal.
std::string AsHexSignature(const Hmac::Digest& digest) {
  return absl::BytesToHexString({digest.data(), 16});
}

}  // namespace

Tickets::Tickets(absl::string_view cluster_secret)
    : attempts_(KeyFor("attempt ticket", cluster_secret)),
      job_ids_(KeyFor("job ID ticket", cluster_secret)),
      shuffle_keys_(KeyFor("shuffle key", cluster_secret)),
      data_keys_(KeyFor("data key", cluster_secret)),
      passes_(KeyFor("web pass", cluster_secret)),
      legacy_(cluster_secret) {}

uint64_t Tickets::ForAttempt(uint64_t session,
                             absl::string_view attempt_id) const {
  return AsTicket(attempts_.Sign(absl::StrCat(session, "/", attempt_id)));
}

absl::Status Tickets::CheckReports(const v1::HeartbeatRequest& request) const {
  for (const v1::AttemptReport& report : request.attempts()) {
    const std::string& id = report.attempt_id();
    if (report.ticket() != ForAttempt(request.session(), id) &&
        report.ticket() != legacy_.AttemptTicket(request.session(), id)) {
      return absl::PermissionDeniedError(
          absl::StrCat(id,
                       " was not launched in this session, or its report lacks "
                       "the launch's ticket"));
    }
  }
  return absl::OkStatus();
}

uint64_t Tickets::ForJobId(absl::string_view job_id,
                           absl::string_view user) const {
  return AsTicket(job_ids_.Sign(absl::StrCat(job_id, "/", user)));
}

bool Tickets::IsForJobId(uint64_t ticket, absl::string_view job_id,
                         absl::string_view user) const {
  return ticket == ForJobId(job_id, user) ||
         ticket == legacy_.JobIdTicket(job_id, user);
}

std::string Tickets::ShuffleKey(absl::string_view job_file,
                                absl::string_view job_uuid) const {
  // Only a job that release 0.1.0 accepted has no UUID. Its maps may be serving
  // their output under the key that they got from that release.
  if (job_uuid.empty()) return legacy_.ShuffleKey(job_file);
  return AsHexSignature(
      shuffle_keys_.Sign(absl::StrCat(job_file, "/", job_uuid)));
}

std::string Tickets::DataKey(uint64_t session) const {
  const Hmac::Digest key = data_keys_.Sign(absl::StrCat(session));
  return {key.begin(), key.end()};
}

std::string Tickets::SignPass(absl::string_view token_sha256,
                              absl::string_view claim) const {
  return AsHexSignature(passes_.Sign(absl::StrCat(token_sha256, claim)));
}

bool Tickets::IsPassSignature(absl::string_view signature,
                              absl::string_view token_sha256,
                              absl::string_view claim) const {
  return SecretsAreEqual(signature, SignPass(token_sha256, claim)) ||
         SecretsAreEqual(signature, legacy_.PassSignature(token_sha256, claim));
}

}  // namespace jobtracker
