#ifndef PROTO_SHIPPED_NAMES_H_
#define PROTO_SHIPPED_NAMES_H_

#include <algorithm>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "jobtracker/v1/job.pb.h"

namespace jobtracker {

// For a file that is to replace one of the job's.
inline absl::Status CheckIsShipped(const v1::JobSpec& spec,
                                   const std::string& name) {
  if (std::ranges::count(spec.files(), name, &v1::ShippedFile::name) > 0) {
    return absl::OkStatus();
  }
  const auto add_name = [](std::string* out, const v1::ShippedFile& file) {
    out->append(file.name());
  };
  return Invalid("the job has shipped nothing named '", name,
                 "', and --file replaces by name; it has ",
                 spec.files().empty()
                     ? "no files"
                     : absl::StrJoin(spec.files(), ", ", add_name));
}

}  // namespace jobtracker

#endif  // PROTO_SHIPPED_NAMES_H_
