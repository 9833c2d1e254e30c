#ifndef CLIENT_CONNECTION_READ_STORE_H_
#define CLIENT_CONNECTION_READ_STORE_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "client/connection/connection.h"
#include "jobtracker/v1/admin_service.pb.h"

namespace jobtracker {

// Passes each part of the tracker's SQLite store to `take`, and succeeds only
// if that was all of it. `address`, if not empty, replaces the access file's.
absl::Status ReadStore(
    Connection& tracker, const std::string& address,
    absl::FunctionRef<absl::Status(const v1::ReadStoreResponse&)> take);

}  // namespace jobtracker

#endif  // CLIENT_CONNECTION_READ_STORE_H_
