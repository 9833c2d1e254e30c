// Calls that carry a job's files to the tracker.

#ifndef CLIENT_UPLOAD_H_
#define CLIENT_UPLOAD_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "client/connection/connection.h"

namespace jobtracker {

using PieceSink = absl::FunctionRef<absl::Status(absl::string_view)>;

struct UploadedFile {
  std::string name;
  // Hands over all of its bytes. It is called again for each try.
  std::function<absl::Status(PieceSink)> read;
};

// Sends `first`, and then the files in messages of the same type.
template <typename Response, typename Request>
absl::StatusOr<Response> UploadFiles(Connection& connection,
                                     const Request& first,
                                     const std::vector<UploadedFile>& files) {
  static constexpr size_t kPartBytes = 1 << 20;
  const auto send_files = [&files](Connection::Send send) -> absl::Status {
    bool is_over = false;
    for (const UploadedFile& file : files) {
      Request part;
      part.set_file_name(file.name);
      std::string& data = *part.mutable_data();
      const absl::Status status = file.read([&](absl::string_view piece) {
        while (!is_over && data.size() + piece.size() > kPartBytes) {
          const size_t room = kPartBytes - data.size();
          data.append(piece.data(), room);
          piece.remove_prefix(room);
          is_over = !send(part);
          data.clear();
        }
        if (is_over) return absl::CancelledError();
        data.append(piece.data(), piece.size());
        return absl::OkStatus();
      });
      // The call's own status says why the tracker has stopped listening.
      if (is_over || (status.ok() && !send(part))) return absl::OkStatus();
      RETURN_IF_ERROR(status);
    }
    Request last;
    last.set_end(true);
    send(last);
    return absl::OkStatus();
  };
  Response response;
  RETURN_IF_ERROR(connection.Stream(first, response, send_files));
  return response;
}

}  // namespace jobtracker

#endif  // CLIENT_UPLOAD_H_
