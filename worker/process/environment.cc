#include "worker/process/environment.h"

#include <unistd.h>

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace jobtracker {

Environment InheritedEnvironment(const std::optional<TaskUser>& user) {
  Environment inherited;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (absl::StartsWith(*entry, "JOBTRACKER_") ||
        absl::StartsWith(*entry, "PGPASSWORD=")) {
      continue;
    }
    inherited.insert(std::pair<std::string, std::string>(
        absl::StrSplit(*entry, absl::MaxSplits('=', 1))));
  }
  if (user) {
    inherited["HOME"] = user->home;
    inherited["USER"] = inherited["LOGNAME"] = user->name;
  }
  return inherited;
}

}  // namespace jobtracker
