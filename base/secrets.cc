#include "base/secrets.h"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <array>
#include <bit>
#include <cstdlib>

#include "absl/strings/escaping.h"

namespace jobtracker {
namespace {

template <size_t kSize>
std::array<char, kSize> RandomBytes() {
  std::array<unsigned char, kSize> bytes;
  // Without randomness nothing that is handed out would be secret.
  if (RAND_bytes(bytes.data(), kSize) != 1) std::abort();
  return std::bit_cast<std::array<char, kSize>>(bytes);
}

const unsigned char* AsUnsigned(absl::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

EVP_MAC_CTX* NewHmacContext(absl::string_view key) {
  static EVP_MAC* const kAlgorithm = EVP_MAC_fetch(nullptr, "HMAC", nullptr);
  std::string hash = "SHA256";
  const std::array parameters = {
      OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, hash.data(), 0),
      OSSL_PARAM_construct_end()};
  EVP_MAC_CTX* context =
      kAlgorithm == nullptr ? nullptr : EVP_MAC_CTX_new(kAlgorithm);
  if (context == nullptr || EVP_MAC_init(context, AsUnsigned(key), key.size(),
                                         parameters.data()) != 1) {
    std::abort();
  }
  return context;
}

}  // namespace

std::string RandomToken() {
  const auto bytes = RandomBytes<32>();
  return absl::BytesToHexString({bytes.data(), bytes.size()});
}

std::string RandomUuid() { return RandomToken().substr(0, 32); }

uint64_t RandomNumber() { return std::bit_cast<uint64_t>(RandomBytes<8>()); }

std::string Sha256(absl::string_view bytes) {
  static const EVP_MD* const kAlgorithm =
      EVP_MD_fetch(nullptr, "SHA256", nullptr);
  std::array<unsigned char, 32> digest;
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, kAlgorithm,
                 nullptr) != 1) {
    std::abort();
  }
  return {digest.begin(), digest.end()};
}

Sha256Stream::Sha256Stream() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (EVP_DigestInit(context_.get(), EVP_sha256()) != 1) std::abort();
}

void Sha256Stream::Add(absl::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Sha256Stream::Finish() && {
  std::array<unsigned char, 32> digest;
  EVP_DigestFinal(context_.get(), digest.data(), nullptr);
  return {digest.begin(), digest.end()};
}

bool SecretsAreEqual(absl::string_view a, absl::string_view b) {
  return a.size() == b.size() &&
         CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

Hmac::Hmac(absl::string_view key) : context_(NewHmacContext(key)) {}

Hmac::~Hmac() { EVP_MAC_CTX_free(context_); }

Hmac::Digest Hmac::Sign(absl::string_view message) const {
  std::array<unsigned char, sizeof(Digest)> digest;
  size_t size = 0;
  const MutexLock lock(mutex_);
  // With no key, EVP_MAC_init starts over with the one that it has.
  if (EVP_MAC_init(context_, nullptr, 0, nullptr) != 1 ||
      EVP_MAC_update(context_, AsUnsigned(message), message.size()) != 1 ||
      EVP_MAC_final(context_, digest.data(), &size, digest.size()) != 1) {
    std::abort();
  }
  return std::bit_cast<Digest>(digest);
}

}  // namespace jobtracker
