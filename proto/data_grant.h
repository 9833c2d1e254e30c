// The text of a data grant, which the tracker signs and a worker checks.
// data_host.proto gives its form.

#ifndef PROTO_DATA_GRANT_H_
#define PROTO_DATA_GRANT_H_

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/secrets.h"
#include "jobtracker/v1/data_host.pb.h"

namespace jobtracker {

inline std::string AppendSignature(const Hmac& key, absl::string_view claim) {
  const Hmac::Digest digest = key.Sign(claim);
  return absl::StrCat(claim, ".",
                      absl::BytesToHexString({digest.data(), digest.size()}));
}

inline std::string SignDataGrant(const Hmac& key, const v1::DataGrant& grant) {
  return AppendSignature(key,
                         absl::WebSafeBase64Escape(grant.SerializeAsString()));
}

// Nothing unless `key` has signed it. It may have expired.
inline std::optional<v1::DataGrant> VerifyDataGrant(const Hmac& key,
                                                    absl::string_view text) {
  const absl::string_view claim = text.substr(0, text.find('.'));
  std::string bytes;
  v1::DataGrant grant;
  if (SecretsAreEqual(text, AppendSignature(key, claim)) &&
      absl::WebSafeBase64Unescape(claim, &bytes) &&
      grant.ParseFromString(bytes)) {
    return grant;
  }
  return std::nullopt;
}

}  // namespace jobtracker

#endif  // PROTO_DATA_GRANT_H_
