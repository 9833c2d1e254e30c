#include "worker/sort/sort_order.h"

#include <algorithm>
#include <array>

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

// Each byte makes it 31 * hash + byte. Taking a block at once gives the same,
// but no multiplication has to wait for the one before it.
void KeyHash::Add(absl::string_view piece) {
  constexpr size_t kBlock = 16;
  // From 31 to the power of kBlock, down to 1.
  static constexpr auto kPowers = [] {
    std::array<uint32_t, kBlock + 1> powers = {};
    powers.back() = 1;
    for (size_t i = kBlock; i > 0; --i) powers[i - 1] = 31 * powers[i];
    return powers;
  }();
  const auto signed_value = [](char byte) {
    return static_cast<uint32_t>(static_cast<int8_t>(byte));
  };
  uint32_t hash = hash_;
  for (; piece.size() >= kBlock; piece.remove_prefix(kBlock)) {
    uint32_t of_block = 0;
    for (size_t i = 0; i < kBlock; ++i) {
      of_block += kPowers[i + 1] * signed_value(piece[i]);
    }
    hash = kPowers[0] * hash + of_block;
  }
  for (const char byte : piece) hash = 31 * hash + signed_value(byte);
  hash_ = hash;
}

}  // namespace jobtracker
