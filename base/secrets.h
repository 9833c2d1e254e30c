#ifndef BASE_SECRETS_H_
#define BASE_SECRETS_H_

#include <openssl/types.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/strings/string_view.h"
#include "base/mutex.h"

namespace jobtracker {

// These two cannot be guessed. A token is 256 bits, in hexadecimal.
std::string RandomToken();
uint64_t RandomNumber();

// 128 random bits, in hexadecimal: a name that is unique everywhere.
std::string RandomUuid();

// Tokens are too random to need a slow or salted hash.
std::string Sha256(absl::string_view bytes);

// The same, of bytes that come in pieces.
class Sha256Stream {
 public:
  Sha256Stream();
  void Add(absl::string_view bytes);
  std::string Finish() &&;

 private:
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_;
};

// Compares in a time that does not depend on where the two differ.
bool SecretsAreEqual(absl::string_view a, absl::string_view b);

// HMAC-SHA256 with one key. Setting the key up costs more than signing a short
// message, so keep the object. Thread-safe.
class Hmac {
 public:
  using Digest = std::array<char, 32>;

  explicit Hmac(absl::string_view key);
  Hmac(const Hmac&) = delete;
  Hmac& operator=(const Hmac&) = delete;
  ~Hmac();

  Digest Sign(absl::string_view message) const;

 private:
  mutable Mutex mutex_;
  EVP_MAC_CTX* const context_ ABSL_PT_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // BASE_SECRETS_H_
