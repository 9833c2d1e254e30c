#ifndef BASE_CERTIFICATES_H_
#define BASE_CERTIFICATES_H_

#include <string>

#include "absl/status/statusor.h"

namespace jobtracker {

// What a TLS server needs, and what its clients check. All but the name is PEM.
struct TlsIdentity {
  std::string authority;
  std::string server_name;
  std::string certificate;  // With any intermediate ones after it.
  std::string key;
};

// Makes a certificate authority and one server certificate, and discards the
// authority's key, so that it can sign no other. Neither expires.
absl::StatusOr<TlsIdentity> MakeTlsIdentity();

struct TlsFiles {
  std::string certificate;
  std::string key;
  std::string authority;
};

// Fails if clients would reject the files. Uses the first DNS name in them.
absl::StatusOr<TlsIdentity> LoadTlsIdentity(const TlsFiles& files);

}  // namespace jobtracker

#endif  // BASE_CERTIFICATES_H_
