#include "server/secrets.h"

#include <openssl/crypto.h>
#include <openssl/rand.h>

#include <array>
#include <bit>
#include <cstdlib>

#include "absl/strings/escaping.h"
#include "server/store/records.h"

namespace jobtracker {
namespace {

template <size_t kSize>
std::array<char, kSize> RandomBytes() {
  std::array<unsigned char, kSize> bytes;
  // Without randomness nothing that the tracker hands out would be secret.
  if (RAND_bytes(bytes.data(), kSize) != 1) std::abort();
  return std::bit_cast<std::array<char, kSize>>(bytes);
}

}  // namespace

absl::StatusOr<records::SecretsRecord> LoadSecrets(Store& store) {
  const auto token = RandomBytes<32>();
  records::SecretsRecord fresh;
  fresh.set_token(absl::BytesToHexString({token.data(), token.size()}));
  ASSIGN_OR_RETURN(
      std::string stored,
      store.Share({records::kSecretsKey, fresh.SerializeAsString()}, false));
  return records::Parse<records::SecretsRecord>(
      {records::kSecretsKey, std::move(stored)});
}

bool IsSameSecret(absl::string_view a, absl::string_view b) {
  return a.size() == b.size() &&
         CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

uint64_t RandomSession() { return std::bit_cast<uint64_t>(RandomBytes<8>()); }

}  // namespace jobtracker
