#ifndef CLIENT_PLANNING_MANIFEST_H_
#define CLIENT_PLANNING_MANIFEST_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/planning/manifest_files.h"
#include "splitmeta/split_planner.h"
#include "storage/file_systems.h"

namespace jobtracker {

// Parses JSON Lines of {"path", "start", "length", "hosts"}, one split a line.
// A split with no length goes to the end of its file, which must then be
// readable from here if `will_be_read`. Errors name `name`, the line and the
// cause.
absl::StatusOr<std::vector<PlannedSplit>> ParseManifest(
    FileSystems& file_systems, absl::string_view text, const std::string& name,
    const ManifestOptions& options);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_MANIFEST_H_
