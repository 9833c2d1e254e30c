#include "splitmeta/split_meta_info.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/huge_pages.h"
#include "base/status.h"
#include "base/text.h"
#include "splitmeta/writable.h"

namespace jobtracker {
namespace {

// A host count, an offset and a length.
constexpr size_t kSmallestRecord = 3;
// Longer than any real host name; the rest of such a name is dropped.
constexpr size_t kMaxHostNameBytes = 1024;

absl::StatusOr<size_t> ReadHeader(WritableReader& reader,
                                  const MetaInfoLimits& limits) {
  const absl::string_view magic = reader.ReadBytes(kMetaInfoMagic.size());
  if (reader.ok() && magic != kMetaInfoMagic) {
    return Invalid("wrong magic: the file does not start with ",
                   kMetaInfoMagic);
  }
  const int32_t version = reader.ReadVInt();
  if (reader.ok() && version != kMetaInfoVersion) {
    return Invalid("unsupported version ", version, "; expected ",
                   kMetaInfoVersion);
  }
  const size_t count =
      reader.CheckCount(reader.ReadVInt(), kSmallestRecord, "splits");
  RETURN_IF_ERROR(reader.status());
  if (count > limits.max_splits) {
    return absl::ResourceExhaustedError(absl::StrCat(
        count, " splits are over the limit of ", limits.max_splits, " a job"));
  }
  return count;
}

}  // namespace

absl::StatusOr<JobSplitMetaInfo> ReadSplitMetaInfo(
    absl::string_view bytes, absl::string_view split_location,
    const MetaInfoLimits& limits) {
  WritableReader reader(bytes);
  ASSIGN_OR_RETURN(const size_t count, ReadHeader(reader, limits));

  auto names = std::make_unique<SplitNames>();
  names->split_location = std::string(split_location);
  absl::flat_hash_map<absl::string_view, LocationIndex> seen;
  std::vector<TaskSplitMetaInfo> splits;
  std::vector<uint32_t> location_counts;
  ReserveInHugePages(splits, count);
  ReserveInHugePages(location_counts, count);

  while (splits.size() < count) {
    const size_t hosts = reader.CheckCount(reader.ReadVInt(), 1, "hosts");
    const size_t kept = std::min(hosts, limits.max_locations);
    for (size_t i = 0; i < hosts && reader.ok(); ++i) {
      const absl::string_view host =
          reader.ReadText().substr(0, kMaxHostNameBytes);
      if (i >= kept) continue;
      const auto [entry, is_new] = seen.try_emplace(host, seen.size());
      if (is_new) names->hosts.push_back(ToValidUtf8(host));
      names->locations.push_back(entry->second);
      if (seen.size() > limits.max_hosts) {
        return absl::ResourceExhaustedError(absl::StrCat(
            "over the limit of ", limits.max_hosts, " different hosts a job"));
      }
    }
    const int64_t start_offset = reader.ReadVLong();
    const int64_t length = reader.ReadVLong();
    if (!reader.ok()) {
      return Annotate(absl::StrCat("split ", splits.size(), " of ", count),
                      reader.status());
    }
    splits.push_back({{names->split_location, start_offset}, length});
    location_counts.push_back(static_cast<uint32_t>(kept));
  }

  // Only now has the pool stopped moving.
  names->locations.shrink_to_fit();
  std::span<const LocationIndex> pool = names->locations;
  for (size_t i = 0; i < count; ++i) {
    splits[i].locations = pool.first(location_counts[i]);
    pool = pool.subspan(location_counts[i]);
  }
  return JobSplitMetaInfo{std::move(names), std::move(splits)};
}

}  // namespace jobtracker
