// The names of the files that travel through the tracker with a job.

#ifndef SPLITMETA_JOB_FILES_H_
#define SPLITMETA_JOB_FILES_H_

#include <cstddef>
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

inline std::string JobFileUri(const JobId& job, absl::string_view name) {
  return absl::StrCat(kJobFileScheme, ToString(job), "/", name);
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
