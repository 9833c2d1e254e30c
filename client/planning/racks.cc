#include "client/planning/racks.h"

#include <map>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "jobtracker/v1/admin_service.pb.h"

namespace jobtracker {
namespace {

using RackByHost = std::map<std::string, std::string>;

// Splits and workers may differ in case, and in whether they give the domain.
std::string HostWithoutDomain(const std::string& host) {
  const bool is_address =
      host.find_first_not_of("0123456789.") == std::string::npos;
  return absl::AsciiStrToLower(
      is_address ? host : host.substr(0, host.find_first_of(".:")));
}

absl::Status ListRacks(const TrackerSource& source, RackByHost& racks) {
  ASSIGN_OR_RETURN(Connection * tracker, source());
  return tracker->ForEachPage<v1::ListWorkersResponse>(
      v1::ListWorkersRequest(), [&racks](const v1::ListWorkersResponse& page) {
        for (const v1::WorkerStatus& worker : page.workers()) {
          racks[worker.host()] = worker.rack();
          racks.emplace(HostWithoutDomain(worker.host()), worker.rack());
        }
        return absl::OkStatus();
      });
}

}  // namespace

std::function<std::string(const std::string& host)> RacksFrom(
    TrackerSource tracker) {
  return [tracker = std::move(tracker),
          racks = std::make_shared<std::optional<RackByHost>>()](
             const std::string& host) -> std::string {
    if (!*racks) {
      racks->emplace();
      if (tracker) ListRacks(tracker, **racks).IgnoreError();
    }
    for (const std::string& name : {host, HostWithoutDomain(host)}) {
      if ((*racks)->contains(name)) return (*racks)->at(name);
    }
    return "";
  };
}

}  // namespace jobtracker
