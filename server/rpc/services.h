// The gRPC services. They parse requests and wait for answers, but leave the
// decisions to Tracker.

#ifndef SERVER_RPC_SERVICES_H_
#define SERVER_RPC_SERVICES_H_

#include <grpcpp/impl/service_type.h>

#include <memory>

#include "server/auth/access_file.h"
#include "server/auth/authorizer.h"
#include "server/config.h"
#include "server/jobs/history.h"
#include "server/jobs/uploads.h"
#include "server/leadership.h"
#include "server/rpc/call_limiter.h"
#include "server/rpc/call_queue.h"
#include "server/rpc/call_router.h"
#include "server/rpc/tracker_list.h"
#include "server/store/store.h"
#include "server/tokens/known_issuers.h"

namespace jobtracker {

// What the services work with. All of it outlives them.
struct Backend {
  Store& store;
  LiveConfig& config;
  Leadership& leadership;
  History& history;
  Uploads& uploads;
  const Authorizer& authorizer;
  CallLimiter& limiter;
  const TrackerList& trackers;
  const CallRouter& router;
  Credentials& credentials;
  AccessFile& access_file;
  const KnownIssuers& issuers;
  // The web page's address, as others reach it. Empty if there is no page.
  const std::string& web_url;
};

std::unique_ptr<grpc::Service> MakeJobService(const Backend& backend);
std::unique_ptr<grpc::Service> MakeAdminService(const Backend& backend);
std::unique_ptr<grpc::Service> MakePlanService(const Backend& backend);
// These two park calls, so they take them from `queue`.
std::unique_ptr<grpc::Service> MakeWorkerService(const Backend& backend,
                                                 CallQueue& queue);
std::unique_ptr<grpc::Service> MakeLeaderService(const Backend& backend,
                                                 CallQueue& queue);

}  // namespace jobtracker

#endif  // SERVER_RPC_SERVICES_H_
