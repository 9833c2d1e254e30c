// How release 0.1.0 signed: the start of SHA-256(secret + message), with one
// secret for every use. It is kept so that what that release issued stays valid
// after an upgrade. Only Tickets uses it.

#ifndef SERVER_AUTH_LEGACY_SIGNATURES_H_
#define SERVER_AUTH_LEGACY_SIGNATURES_H_

#include <cstdint>
#include <cstring>
#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/secrets.h"

namespace jobtracker {

class LegacySignatures {
 public:
  explicit LegacySignatures(absl::string_view secret) : secret_(secret) {}

  uint64_t AttemptTicket(uint64_t session, absl::string_view attempt_id) const {
    return Sign(absl::StrCat(session, attempt_id));
  }
  uint64_t JobIdTicket(absl::string_view job_id, absl::string_view user) const {
    return Sign(absl::StrCat(job_id, "/", user));
  }
  std::string ShuffleKey(absl::string_view job_file) const {
    return absl::StrCat(absl::Hex(Sign(job_file)));
  }
  std::string PassSignature(absl::string_view token_sha256,
                            absl::string_view claim) const {
    return absl::BytesToHexString(
        Sha256(absl::StrCat(secret_, token_sha256, claim)).substr(0, 16));
  }

 private:
  uint64_t Sign(absl::string_view message) const {
    uint64_t signature = 0;
    std::memcpy(&signature, Sha256(absl::StrCat(secret_, message)).data(),
                sizeof(signature));
    return signature;
  }

  const std::string secret_;
};

}  // namespace jobtracker

#endif  // SERVER_AUTH_LEGACY_SIGNATURES_H_
