#include "server/gate.h"

#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "server/secrets.h"

namespace jobtracker {

absl::Status Gate::Admit(grpc::ServerContext& context) const {
  const auto& metadata = context.client_metadata();
  const auto header = metadata.find(kAuthorizationMetadata);
  absl::string_view token;
  if (header != metadata.end()) {
    token = {header->second.data(), header->second.size()};
  }
  if (!absl::ConsumePrefix(&token, kBearerPrefix) ||
      !IsSameSecret(token, token_)) {
    return absl::UnauthenticatedError(
        "the tracker does not accept these credentials; use its own access "
        "file");
  }
  const std::lock_guard lock(mutex_);
  if (!trackers_.empty()) {
    context.AddTrailingMetadata(kTrackersMetadata, trackers_);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<TrackerLoop>> Gate::Enter(
    grpc::ServerContext& context) const {
  RETURN_IF_ERROR(Admit(context));
  return leadership_.Leader();
}

void Gate::SetTrackers(const std::vector<std::string>& addresses) {
  const std::lock_guard lock(mutex_);
  trackers_ = addresses.size() > 1 ? absl::StrJoin(addresses, ",") : "";
}

}  // namespace jobtracker
