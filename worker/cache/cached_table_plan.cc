#include "worker/cache/cached_table_plan.h"

#include <string>

#include "base/files.h"
#include "base/status.h"
#include "catalog/table_format.h"

namespace jobtracker {

absl::StatusOr<const v1::TableInput*> CachedTablePlan::Get(
    const v1::JobSpec& spec, JobFileSource& source) {
  return plan_.Get(source, [&]() -> absl::StatusOr<v1::TableInput> {
    RETURN_IF_ERROR(files_.Download(spec, source));
    ASSIGN_OR_RETURN(const std::string bytes,
                     ReadFile(files_.PathOf(kTableInputFile)));
    v1::TableInput plan;
    if (!plan.ParseFromString(bytes)) {
      return Invalid(kTableInputFile, " is damaged");
    }
    return plan;
  });
}

}  // namespace jobtracker
