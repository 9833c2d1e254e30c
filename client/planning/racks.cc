#include "client/planning/racks.h"

#include <map>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "jobtracker/v1/admin_service.pb.h"

namespace jobtracker {
namespace {

// Splits and workers may differ in case, and in whether they give the domain.
std::string HostWithoutDomain(const std::string& host) {
  const bool is_address =
      host.find_first_not_of("0123456789.") == std::string::npos;
  return absl::AsciiStrToLower(
      is_address ? host : host.substr(0, host.find_first_of(".:")));
}

}  // namespace

RackByHost ListRacks(const TrackerSource& tracker) {
  RackByHost racks;
  const absl::StatusOr<Connection*> connection =
      tracker ? tracker() : absl::NotFoundError("there is no tracker");
  if (!connection.ok()) return racks;
  const auto add = [&racks](const v1::ListWorkersResponse& page) {
    for (const v1::WorkerStatus& worker : page.workers()) {
      racks[worker.host()] = worker.rack();
    }
    return absl::OkStatus();
  };
  (*connection)
      ->ForEachPage<v1::ListWorkersResponse>(v1::ListWorkersRequest(), add)
      .IgnoreError();
  return racks;
}

RackFinder RacksFrom(std::function<RackByHost()> list) {
  return [list = std::move(list),
          racks = std::make_shared<std::optional<RackByHost>>()](
             const std::string& host) -> std::string {
    if (!*racks) {
      *racks = list();
      for (const auto& [name, rack] : RackByHost(**racks)) {
        (*racks)->emplace(HostWithoutDomain(name), rack);
      }
    }
    for (const std::string& name : {host, HostWithoutDomain(host)}) {
      if ((*racks)->contains(name)) return (*racks)->at(name);
    }
    return "";
  };
}

}  // namespace jobtracker
