#ifndef SERVER_AUTH_ACCESS_FILE_H_
#define SERVER_AUTH_ACCESS_FILE_H_

#include <string>
#include <vector>

#include "base/certificates.h"
#include "base/mutex.h"
#include "jobtracker/v1/access.pb.h"
#include "server/auth/credentials.h"

namespace jobtracker {

// The tracker's own access file. Thread-safe.
class AccessFile {
 public:
  AccessFile(std::string path, const TlsIdentity& tls,
             const Credentials& credentials);

  // This tracker's address must come first.
  void SetTrackers(const std::vector<std::string>& addresses);
  // Writes the file, if the trackers or the token have changed since the last
  // time.
  absl::Status Update();

 private:
  const std::string path_;
  const Credentials& credentials_;
  Mutex mutex_;
  v1::Access access_ ABSL_GUARDED_BY(mutex_);
  std::string written_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // SERVER_AUTH_ACCESS_FILE_H_
