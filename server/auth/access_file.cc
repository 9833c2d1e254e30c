#include "server/auth/access_file.h"

#include <utility>

#include "base/files.h"
#include "base/status.h"
#include "proto/text/access_json.h"

namespace jobtracker {

AccessFile::AccessFile(std::string path, const TlsIdentity& tls,
                       const Credentials& credentials)
    : path_(std::move(path)), credentials_(credentials) {
  access_.set_authority(tls.authority);
  access_.set_server_name(tls.server_name);
}

void AccessFile::SetTrackers(const std::vector<std::string>& addresses) {
  const MutexLock lock(mutex_);
  access_.set_address(addresses.front());
  access_.mutable_trackers()->Assign(addresses.begin(), addresses.end());
}

absl::Status AccessFile::Update() {
  const MutexLock lock(mutex_);
  access_.set_token(credentials_.secrets().token());
  const std::string json = AccessToJson(access_);
  if (json != written_) RETURN_IF_ERROR(ReplaceFile(path_, json, 0600));
  written_ = json;
  return absl::OkStatus();
}

}  // namespace jobtracker
