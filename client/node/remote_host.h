#ifndef CLIENT_NODE_REMOTE_HOST_H_
#define CLIENT_NODE_REMOTE_HOST_H_

#include <functional>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/mutex.h"
#include "base/time.h"
#include "client/node/data_client.h"
#include "jobtracker/v1/data_host.pb.h"

namespace jobtracker {

// One call to a worker's DataService.
struct DataCall {
  const DataClient::Message& request;
  DataClient::Message& response;
  // Called for each of the answer's messages.
  std::function<void()> on_response = [] {};
  // A change may have to wait for a slow disk.
  bool changes_files = false;
};

// Of the worker's data directories that hold `path`. Null if none does.
const v1::DataDirectory* InnermostDirectory(const v1::DataServer& server,
                                            absl::string_view path);

// Makes the call, and again while the worker is busy. If it does not answer,
// the error is a HostOutOfReachError that names `host`.
absl::Status CallDataServer(DataClient& client, absl::string_view host,
                            const v1::DataServer& server, const DataCall& call);

// The error for a host that has served `directory`, and has no worker for it.
absl::Status MissingHostError(absl::string_view host,
                              absl::string_view directory);

// Fails if two machines go by the host's name, and serve one path. Only one of
// them would be read.
absl::Status CheckIsOneMachine(const v1::DataHost& host);

// One host's workers, as the tracker last described them. Thread-safe.
class RemoteHost {
 public:
  using Lookup =
      std::function<absl::StatusOr<v1::DataHost>(const std::string& host)>;

  RemoteHost(std::string name, Lookup lookup, DataClient& client)
      : name_(std::move(name)), lookup_(std::move(lookup)), client_(client) {}

  // Asks the tracker only if the last answer is old, or has proved wrong.
  absl::StatusOr<std::shared_ptr<const v1::DataHost>> Describe();
  // The worker for a node:// path: the one that serves it, or something in it.
  absl::StatusOr<v1::DataServer> ServerOf(const std::string& path);

  // Calls the worker for that path. A call that changes nothing, and has had no
  // answer, is repeated if the worker turns out to have restarted.
  absl::Status Call(const std::string& path, const DataCall& call);

 private:
  // Has the next Describe ask the tracker.
  void Expire();

  const std::string name_;
  const Lookup lookup_;
  DataClient& client_;

  Mutex mutex_;
  absl::StatusOr<std::shared_ptr<const v1::DataHost>> host_
      ABSL_GUARDED_BY(mutex_);
  Time ask_again_at_ ABSL_GUARDED_BY(mutex_);
  Time grants_expire_at_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace jobtracker

#endif  // CLIENT_NODE_REMOTE_HOST_H_
