#include "proto/text/resources.h"

#include <cstdint>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "base/units.h"

namespace jobtracker {
namespace {

// A reservation is far too large if it is over this many times the peak, and
// over by more than a little.
constexpr int64_t kFarMoreMemory = 3;
constexpr int64_t kLittleMemory = 64 << 20;

// In order, unlike a protobuf map.
UnitCounts UnitsOf(const v1::Resources& resources) {
  return {resources.units().begin(), resources.units().end()};
}

}  // namespace

std::string DescribeResources(const v1::Resources& resources) {
  return DescribeHolding(resources, resources);
}

std::string DescribeHolding(const v1::Resources& had,
                            const v1::Resources& wanted) {
  std::vector<std::string> parts;
  if (wanted.memory_bytes() > 0) {
    parts.push_back(FormatSize(had.memory_bytes()) + " of memory");
  }
  UnitCounts units = UnitsOf(had);
  for (const auto& [name, count] : UnitsOf(wanted)) {
    parts.push_back(absl::StrCat(units[name], " ", name));
  }
  return absl::StrJoin(parts, " and ");
}

std::string DescribeUnitsInUse(const v1::Resources& used,
                               const v1::Resources& all) {
  std::vector<std::string> parts;
  UnitCounts in_use = UnitsOf(used);
  for (const auto& [name, count] : UnitsOf(all)) {
    parts.push_back(absl::StrCat(name, " ", in_use[name], "/", count));
  }
  return absl::StrJoin(parts, ", ");
}

std::string DescribeLabels(
    const google::protobuf::Map<std::string, std::string>& labels) {
  return absl::StrJoin(Labels(labels.begin(), labels.end()), ", ",
                       absl::PairFormatter("="));
}

std::string DescribeUsage(const v1::JobUsage& usage) {
  if (usage.cpu_ms() == 0 && usage.peak_memory_bytes() == 0) return "";
  return absl::StrCat(FormatDuration(Duration(usage.cpu_ms())),
                      " of CPU in all; one attempt used at most ",
                      FormatDuration(Duration(usage.largest_cpu_ms())),
                      " of CPU and ", FormatSize(usage.peak_memory_bytes()),
                      " of memory");
}

std::vector<std::string> AdviseOnMemory(const v1::JobStatus& job) {
  std::vector<std::string> advice;
  for (const auto& [memory, tasks, noun, flag] :
       {std::tuple(job.usage().map_memory(), job.maps(), "map", "--memory"),
        {job.usage().reduce_memory(), job.reduces(), "reduce",
         "--reduce-memory"}}) {
    const int64_t reserved = memory.reserved_bytes();
    const int64_t peak = memory.peak_bytes();
    const bool has_succeeded =
        tasks.succeeded() > 0 && tasks.succeeded() == tasks.total();
    if (reserved > memory.first_reserved_bytes()) {
      advice.push_back(
          absl::StrCat("each ", noun, "'s memory grew from ",
                       FormatSize(memory.first_reserved_bytes()), " to ",
                       FormatSize(reserved), "; a larger ", flag,
                       " would save the attempts that were stopped"));
    } else if (has_succeeded && reserved > 0 && peak > reserved) {
      advice.push_back(absl::StrCat(
          "the largest ", noun, " used ", FormatSize(peak),
          " of memory, over its limit of ", FormatSize(reserved),
          "; without a larger ", flag, ", another run may be stopped"));
    } else if (has_succeeded && reserved > peak * kFarMoreMemory &&
               reserved - peak > kLittleMemory) {
      advice.push_back(
          absl::StrCat("each ", noun, " reserved ", FormatSize(reserved),
                       " of memory, far more than the ", FormatSize(peak),
                       " that the largest used; with a smaller ", flag,
                       ", more could run at once"));
    }
  }
  return advice;
}

}  // namespace jobtracker
