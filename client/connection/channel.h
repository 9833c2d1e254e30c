#ifndef CLIENT_CONNECTION_CHANNEL_H_
#define CLIENT_CONNECTION_CHANNEL_H_

#include <google/protobuf/message.h>
#include <grpcpp/channel.h>

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "base/mutex.h"

namespace jobtracker {

// Whether a channel mostly carries small messages, or large amounts of data.
enum class Traffic : uint8_t { kLight, kBulk };

// A TLS channel to HOST:PORT that accepts only a certificate for `server_name`
// from `authority`. It connects at the first call.
std::shared_ptr<grpc::Channel> Dial(const std::string& address,
                                    const std::string& authority,
                                    const std::string& server_name,
                                    Traffic traffic = Traffic::kLight);

// Channels to the workers that were called lately. There may be thousands of
// workers, and a process has only so many descriptors. Thread-safe.
class WorkerChannels {
 public:
  // The arguments are as for Dial.
  std::shared_ptr<grpc::Channel> To(const std::string& address,
                                    const std::string& authority,
                                    const std::string& server_name);

 private:
  Mutex mutex_;
  // By certificate authority, which is new each time that a worker starts.
  std::map<std::string, std::shared_ptr<grpc::Channel>> channels_
      ABSL_GUARDED_BY(mutex_);
};

// The path of the method that takes this request. Each request type belongs to
// one method, declared in the same file.
std::string MethodFor(const google::protobuf::Message& request);

// Whether a call failed because the other end showed some other certificate.
bool IsWrongCertificate(const absl::Status& status);

}  // namespace jobtracker

#endif  // CLIENT_CONNECTION_CHANNEL_H_
