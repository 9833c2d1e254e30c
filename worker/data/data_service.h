#ifndef WORKER_DATA_DATA_SERVICE_H_
#define WORKER_DATA_DATA_SERVICE_H_

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "worker/data/served_data.h"

namespace jobtracker {

// At most this many calls are served at once, each on a thread. Others are told
// to call again.
inline constexpr int kMaxDataCalls = 32;

// The DataService. `data` must outlive it.
std::unique_ptr<grpc::Service> MakeDataService(const ServedData& data);

}  // namespace jobtracker

#endif  // WORKER_DATA_DATA_SERVICE_H_
