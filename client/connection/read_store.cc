#include "client/connection/read_store.h"

#include "client/connection/channel.h"
#include "jobtracker/v1/admin_service.grpc.pb.h"
#include "proto/transport/rpc.h"

namespace jobtracker {

absl::Status ReadStore(
    Connection& tracker, const std::string& address,
    absl::FunctionRef<absl::Status(const v1::ReadStoreResponse&)> take) {
  // This also waits for a tracker that is starting, and finds where it is.
  ASSIGN_OR_RETURN(const v1::ClusterStatus cluster,
                   tracker.Call<v1::ClusterStatus>(v1::GetClusterRequest()));
  if (cluster.store_is_shared()) {
    return absl::FailedPreconditionError(
        "this cluster's store is PostgreSQL; back it up with `pg_dump -t "
        "'jobtracker_*' URL`");
  }

  // A SQLite store has one tracker, so there is no leader to follow.
  const v1::Access access = tracker.access();
  const auto stub = v1::AdminService::NewStub(
      Dial(address.empty() ? access.address() : address, access.authority(),
           access.server_name(), Traffic::kBulk));
  grpc::ClientContext context;
  context.AddMetadata(kAuthorizationMetadata, kBearerPrefix + access.token());
  const auto stream = stub->ReadStore(&context, v1::ReadStoreRequest());
  absl::Status taken;
  for (v1::ReadStoreResponse part; taken.ok() && stream->Read(&part);) {
    taken = take(part);
  }
  if (!taken.ok()) context.TryCancel();
  const absl::Status call = FromGrpc(stream->Finish());
  RETURN_IF_ERROR(taken);
  if (absl::IsUnimplemented(call)) {
    return absl::UnimplementedError(
        "this tracker is too old to send a backup; stop it and copy its state "
        "directory");
  }
  if (!IsTransient(call)) return call;
  return Annotate("the backup broke off, and the tracker's log may say why",
                  call);
}

}  // namespace jobtracker
