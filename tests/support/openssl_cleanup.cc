// Preloaded into a program, this aborts it if OpenSSL cleans up.

#include <openssl/crypto.h>

#include <cstdlib>

namespace {

[[gnu::constructor]] void AbortAtCleanup() {
  if (OPENSSL_atexit(std::abort) != 1) std::abort();
}

}  // namespace
