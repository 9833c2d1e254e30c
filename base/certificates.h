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

// A new authority, and the only certificate that it will ever sign: its own key
// is thrown away. Neither expires.
absl::StatusOr<TlsIdentity> MakeTlsIdentity();

struct TlsFiles {
  std::string certificate;
  std::string key;
  std::string authority;
};

// Refuses files that clients would. The name is the certificate's first.
absl::StatusOr<TlsIdentity> LoadTlsIdentity(const TlsFiles& files);

}  // namespace jobtracker

#endif  // BASE_CERTIFICATES_H_
