#ifndef SERVER_LIMITS_H_
#define SERVER_LIMITS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/time.h"

namespace jobtracker {

// The limits that the configuration can change.
struct Limits {
  // Ten million splits with three long host names each.
  int64_t max_split_metainfo_size = int64_t{2} << 30;
  // job.split and the shipped files together.
  int64_t max_job_files_size = int64_t{8} << 30;
  // These two count only jobs that have not ended.
  int64_t max_jobs_per_user = 20'000;
  int64_t max_tasks_per_user = 40'000'000;
  // What jobs may take of the store, whether they have ended or not.
  int64_t max_store_size = int64_t{128} << 30;
  int64_t max_store_size_per_user = int64_t{32} << 30;
};

struct HistorySettings {
  Duration max_age = std::chrono::days(7);
  int max_jobs = 10'000;
};

inline absl::Status OverLimit(absl::string_view subject,
                              absl::string_view setting,
                              absl::string_view limit) {
  return absl::ResourceExhaustedError(
      absl::StrCat(subject, " over the limit of ", limit, "; raise limits.",
                   setting, " in the tracker's configuration"));
}

}  // namespace jobtracker

#endif  // SERVER_LIMITS_H_
