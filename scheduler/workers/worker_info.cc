#include "scheduler/workers/worker_info.h"

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"
#include "base/address.h"
#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"
#include "scheduler/workers/topology.h"

namespace jobtracker {
namespace {

constexpr size_t kMaxNameBytes = 255;
constexpr size_t kMaxRunners = 16;

absl::Status CheckName(absl::string_view what, const std::string& name) {
  if (name.size() > kMaxNameBytes) {
    return Invalid("the ", what, " is over the limit of ", kMaxNameBytes,
                   " bytes");
  }
  if (name.empty() || PrintableLine(name) != name) {
    return Invalid("the ", what, " is empty or holds a control character");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckWorkerInfo(const WorkerInfo& info) {
  RETURN_IF_ERROR(CheckName("worker ID", info.worker_id));
  RETURN_IF_ERROR(CheckName("host name", info.host));
  if (!Topology::IsHostName(info.host)) {
    return Invalid("'", info.host, "' is no host name");
  }
  if (!info.rack.empty()) RETURN_IF_ERROR(CheckName("rack", info.rack));
  for (const int slots : {info.map_slots, info.reduce_slots}) {
    if (slots < 0 || slots > kMaxSlots) {
      return Invalid("a worker's slots must be from 0 to the limit of ",
                     kMaxSlots);
    }
  }
  if (info.offered.memory < 0 || info.offered.memory > kMaxMemoryBytes) {
    return Invalid("a worker's memory must be from 0 to the limit of ",
                   FormatSize(kMaxMemoryBytes));
  }
  RETURN_IF_ERROR(CheckUnitCounts(info.offered.units));
  RETURN_IF_ERROR(CheckLabels(info.labels));
  if (info.runners.empty() || info.runners.size() > kMaxRunners) {
    return Invalid("a worker must name from 1 to ", kMaxRunners, " runners");
  }
  for (const std::string& runner : info.runners) {
    RETURN_IF_ERROR(CheckName("runner", runner));
  }
  if (info.data_directories.size() > kMaxDataDirectories) {
    return Invalid("over the limit of ", kMaxDataDirectories,
                   " data directories a worker");
  }
  for (const DataDirectory& directory : info.data_directories) {
    if (!directory.fingerprint.empty()) {
      RETURN_IF_ERROR(CheckName("fingerprint", directory.fingerprint));
    }
    if (!IsCleanPath(directory.path) || info.shuffle.address.empty()) {
      return Invalid(
          "a data directory needs a clean, absolute path, and a shuffle "
          "endpoint to be served at");
    }
  }
  if (info.shuffle.address.empty()) return absl::OkStatus();
  return ParseHostPort(info.shuffle.address).status();
}

}  // namespace jobtracker
