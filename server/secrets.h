#ifndef SERVER_SECRETS_H_
#define SERVER_SECRETS_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "server/store/records.pb.h"
#include "server/store/store.h"

namespace jobtracker {

// The cluster's secrets. The first tracker to use a store makes them.
absl::StatusOr<records::SecretsRecord> LoadSecrets(Store& store);

// Takes as long wherever the two differ.
bool IsSameSecret(absl::string_view a, absl::string_view b);

// Cannot be guessed.
uint64_t RandomSession();

}  // namespace jobtracker

#endif  // SERVER_SECRETS_H_
