#include "server/convert/views.h"

#include <algorithm>

#include "scheduler/explain.h"
#include "scheduler/job/job_report.h"

namespace jobtracker {
namespace {

template <typename Enum>
constexpr bool Same(Enum ours, int theirs) {
  return static_cast<int>(ours) == theirs;
}
static_assert(Same(Priority::kVeryHigh, v1::Priority_MAX));
static_assert(Same(JobState::kKilled, v1::JobState_MAX));
static_assert(Same(TaskState::kKilled, v1::TaskState_MAX));
static_assert(Same(AttemptState::kKilled, v1::AttemptState_MAX));
static_assert(Same(Locality::kOffRack, v1::Locality_MAX));
static_assert(Same(PlacementReason::kTrial, v1::PlacementReason_MAX));
static_assert(Same(WaitReason::kNoCapabilities,
                   v1::JobExplanation::WaitReason_MAX));
static_assert(Same(Enforcement::kCgroup, v1::Enforcement_MAX));

}  // namespace

v1::Resources ToProto(const Allotment& allotment) {
  v1::Resources resources;
  resources.set_memory_bytes(allotment.memory);
  resources.mutable_units()->insert(allotment.units.begin(),
                                    allotment.units.end());
  return resources;
}

int PageSize(int requested) {
  constexpr int kLargest = 1000;
  return requested > 0 ? std::min(requested, kLargest) : kLargest;
}

google::protobuf::RepeatedField<int> ToProto(Capabilities capabilities) {
  google::protobuf::RepeatedField<int> numbers;
  for (const int number : capabilities.numbers()) numbers.Add(number);
  return numbers;
}

int64_t CountMapsAndReduces(const JobInProgress& job, TaskState state) {
  return CountTasks(job, StageKind::kMap, state) +
         CountTasks(job, StageKind::kReduce, state);
}

}  // namespace jobtracker
