#ifndef WORKER_CACHE_CACHED_TABLE_PLAN_H_
#define WORKER_CACHE_CACHED_TABLE_PLAN_H_

#include "absl/status/statusor.h"
#include "jobtracker/v1/job.pb.h"
#include "jobtracker/v1/table.pb.h"
#include "worker/cache/job_file_source.h"
#include "worker/cache/lazy_value.h"
#include "worker/cache/shipped_files.h"

namespace jobtracker {

// For a job that reads a table: its columns, and the partition and format of
// each split. The client ships this as a file. Thread-safe.
class CachedTablePlan {
 public:
  explicit CachedTablePlan(ShippedFiles& files) : files_(files) {}

  // The result lives as long as this object.
  absl::StatusOr<const v1::TableInput*> Get(const v1::JobSpec& spec,
                                            JobFileSource& source);

 private:
  ShippedFiles& files_;
  LazyValue<v1::TableInput> plan_;
};

}  // namespace jobtracker

#endif  // WORKER_CACHE_CACHED_TABLE_PLAN_H_
