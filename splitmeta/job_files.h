// The names of the files that travel through the tracker with a job.

#ifndef SPLITMETA_JOB_FILES_H_
#define SPLITMETA_JOB_FILES_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/status.h"
#include "splitmeta/ids.h"

namespace jobtracker {

inline constexpr absl::string_view kJobFileScheme = "jobtracker:/";
// The job file: a serialized JobSpec.
inline constexpr absl::string_view kJobFileName = "job.pb";
inline constexpr absl::string_view kShippedFilePrefix = "files/";
// The files, directories and links in one shipped directory.
inline constexpr int kMaxShippedEntries = 100'000;

// A job's files never change where they are stored. Planning its input, or a
// retry with new files, stores some anew: as a revision, with a higher number.
struct FileRevisions {
  int32_t Of(absl::string_view name) const {
    const auto found = by_name.find(std::string(name));
    return found == by_name.end() ? 0 : found->second;
  }
  // Each revision has a job file of its own.
  int32_t latest() const { return Of(kJobFileName); }
  // The name under which the store has the file's present content.
  std::string StoredName(absl::string_view name) const {
    return Of(name) == 0 ? std::string(name)
                         : absl::StrCat(name, "/", Of(name));
  }

  // Without the files that are as they were submitted.
  std::map<std::string, int32_t> by_name;
};

// Workers keep files by these names, so each revision has others.
inline std::string JobFileUri(const JobId& job, int32_t revision,
                              absl::string_view name) {
  return absl::StrCat(kJobFileScheme, ToString(job), "/",
                      revision > 0 ? absl::StrCat(revision, "/") : "", name);
}

// A shipped file's name is one part of a path, so it stays where it is put.
inline absl::Status CheckShippedName(absl::string_view name) {
  constexpr size_t kMaxNameBytes = 255;
  if (name.size() > kMaxNameBytes) {
    return Invalid("a shipped file's name is over the limit of ", kMaxNameBytes,
                   " bytes");
  }
  if (name.empty() || name == "." || name == ".." ||
      name.find_first_of(absl::string_view("/\0", 2)) !=
          absl::string_view::npos) {
    return Invalid("'", name, "' cannot be the name of a shipped file");
  }
  return absl::OkStatus();
}

}  // namespace jobtracker

#endif  // SPLITMETA_JOB_FILES_H_
