#include "worker/sort/sort_order.h"

#include <algorithm>

#include "base/limits.h"
#include "base/status.h"

namespace jobtracker {

absl::StatusOr<SortSettings> SortSettings::Of(const v1::CommandJob& job,
                                              size_t most_memory) {
  SortSettings settings;
  if (!job.key_separator().empty()) settings.separator = job.key_separator();
  if (job.key_fields() > 0) settings.fields = job.key_fields();
  if (job.sort_bytes() > 0) {
    settings.memory =
        std::min<size_t>(job.sort_bytes(), size_t{kMaxSortMegabytes} << 20);
  }
  settings.memory = std::min(settings.memory, most_memory);
  if (job.merge_factor() > 0) {
    settings.merge_factor = std::clamp(job.merge_factor(), 2, kMaxMergeFactor);
  }
  ASSIGN_OR_RETURN(
      settings.comparator,
      KeyFields::Parse(job.comparator_options(), job.key_field_separator()));
  ASSIGN_OR_RETURN(
      settings.partitioner,
      KeyFields::Parse(job.partitioner_options(), job.key_field_separator()));
  if (job.total_order()) {
    settings.boundary_keys.emplace(job.boundary_keys().begin(),
                                   job.boundary_keys().end());
  }
  return settings;
}

int32_t SortSettings::PartitionOf(absl::string_view key,
                                  int32_t partitions) const {
  if (hashes_whole_key()) {
    KeyHash hash;
    hash.Add(key);
    return hash.Partition(partitions);
  }
  if (!boundary_keys) return partitioner.PartitionOf(key, partitions);
  const auto next =
      std::upper_bound(boundary_keys->begin(), boundary_keys->end(), key,
                       [this](absl::string_view a, absl::string_view b) {
                         return comparator.Compare(a, b) < 0;
                       });
  return std::min(static_cast<int32_t>(next - boundary_keys->begin()),
                  partitions - 1);
}

}  // namespace jobtracker
