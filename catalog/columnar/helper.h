// Parquet and ORC are decoded and encoded by a helper program, which has Arrow
// in it. Arrow's libraries clash with ours, and a damaged file may crash them.

#ifndef CATALOG_COLUMNAR_HELPER_H_
#define CATALOG_COLUMNAR_HELPER_H_

#include <sys/types.h>

#include <memory>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "jobtracker/columnar/helper.pb.h"

namespace jobtracker {

class MessageSocket;

// The error says what is missing.
absl::Status CheckHasColumnarHelper();

// A running helper. It is a child of this process, so it counts towards the
// limits of an attempt that starts it.
class ColumnarHelper {
 public:
  static absl::StatusOr<std::unique_ptr<ColumnarHelper>> Start();
  ColumnarHelper(pid_t pid, UniqueFd socket, UniqueFd log);
  ~ColumnarHelper();

  absl::Status Send(const columnar::Request& request);
  // A `done` with a message is returned as an error.
  absl::Status Receive(columnar::Reply& reply);

 private:
  absl::Status ExplainExit();

  pid_t pid_;
  const std::unique_ptr<MessageSocket> socket_;
  // Its standard error.
  const UniqueFd log_;
};

}  // namespace jobtracker

#endif  // CATALOG_COLUMNAR_HELPER_H_
