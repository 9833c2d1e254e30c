#ifndef CLIENT_CONNECTION_CHANNEL_H_
#define CLIENT_CONNECTION_CHANNEL_H_

#include <grpcpp/channel.h>

#include <memory>
#include <string>

#include "absl/status/status.h"

namespace jobtracker {

// A TLS channel to HOST:PORT that accepts only a certificate for `server_name`
// from `authority`. It connects at the first call.
std::shared_ptr<grpc::Channel> Dial(const std::string& address,
                                    const std::string& authority,
                                    const std::string& server_name);

// Whether a call failed because the other end showed some other certificate.
bool IsWrongCertificate(const absl::Status& status);

}  // namespace jobtracker

#endif  // CLIENT_CONNECTION_CHANNEL_H_
