#include "client/planning/requirements.h"

#include <algorithm>
#include <cstdint>
#include <string>

#include "base/limits.h"
#include "base/status.h"
#include "base/text.h"
#include "splitmeta/hadoop_keys.h"

namespace jobtracker {
namespace {

// In bytes: what the flag says, or else the key. Zero if neither does.
absl::StatusOr<int64_t> MemoryFrom(int64_t flag, const JobConf& conf,
                                   keys::Key key) {
  if (flag > 0 || !conf.IsChosen(key)) return flag;
  // To Hadoop, -1 means that it is not set.
  ASSIGN_OR_RETURN(const int64_t megabytes,
                   conf.GetInt(key, 0, -1, kMaxMemoryBytes >> 20));
  return std::max<int64_t>(megabytes, 0) << 20;
}

}  // namespace

absl::Status ReadRequirements(const JobRequest& request, const JobConf& conf,
                              v1::JobSpec& spec) {
  v1::Requirements asked = request.requirements;
  const int64_t for_all = asked.map_memory_bytes();
  ASSIGN_OR_RETURN(const int64_t for_maps,
                   MemoryFrom(for_all, conf, keys::kMapMemory));
  ASSIGN_OR_RETURN(
      const int64_t for_reduces,
      MemoryFrom(asked.reduce_memory_bytes() > 0 ? asked.reduce_memory_bytes()
                                                 : for_all,
                 conf, keys::kReduceMemory));
  if (spec.reduce_count() == 0 && asked.reduce_memory_bytes() > 0) {
    return Invalid("--reduce-memory needs at least one reduce");
  }
  asked.set_map_memory_bytes(for_maps);
  asked.set_reduce_memory_bytes(spec.reduce_count() > 0 ? for_reduces : 0);

  const int64_t largest = std::max(for_maps, asked.reduce_memory_bytes());
  if (asked.max_memory_bytes() > 0 && largest == 0) {
    return Invalid("--max-memory needs --memory, to start from");
  }
  if (asked.max_memory_bytes() > 0 && asked.max_memory_bytes() < largest) {
    return Invalid("--max-memory is less than the ", FormatSize(largest),
                   " that tasks start with");
  }
  asked.set_cpu_restarts_timeout(request.timeout.has_value());
  if (asked.ByteSizeLong() > 0) *spec.mutable_requirements() = asked;
  return absl::OkStatus();
}

void TellJavaItsMemory(const JobRequest& request, v1::JobSpec& spec) {
  const auto tell = [&spec](keys::Key key, int64_t bytes) {
    (*spec.mutable_properties())[std::string(key)] = absl::StrCat(bytes >> 20);
  };
  const v1::Requirements& flags = request.requirements;
  if (flags.map_memory_bytes() > 0) {
    tell(keys::kMapMemory, flags.map_memory_bytes());
  }
  if (const int64_t bytes = flags.reduce_memory_bytes() > 0
                                ? flags.reduce_memory_bytes()
                                : flags.map_memory_bytes();
      bytes > 0) {
    tell(keys::kReduceMemory, bytes);
  }
}

}  // namespace jobtracker
