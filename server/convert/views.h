// What the views of jobs and those of the cluster share.

#ifndef SERVER_CONVERT_VIEWS_H_
#define SERVER_CONVERT_VIEWS_H_

#include <cstddef>
#include <cstdint>

#include "jobtracker/v1/admin_service.pb.h"
#include "jobtracker/v1/job_service.pb.h"
#include "scheduler/cluster/cluster.h"

namespace jobtracker {

// The two sides number their enumerators alike; views.cc checks that.
inline auto ToProto(Priority value) { return static_cast<v1::Priority>(value); }
inline auto ToProto(JobState value) { return static_cast<v1::JobState>(value); }
inline auto ToProto(AttemptState value) {
  return static_cast<v1::AttemptState>(value);
}
inline auto ToProto(Locality value) { return static_cast<v1::Locality>(value); }
inline auto ToProto(PlacementReason value) {
  return static_cast<v1::PlacementReason>(value);
}

v1::Resources ToProto(const Allotment& allotment);
google::protobuf::RepeatedField<int> ToProto(Capabilities capabilities);

int64_t CountMapsAndReduces(const JobInProgress& job, TaskState state);

// Whether an enum from the wire or the store is known and not "unspecified".
template <typename Enum>
bool IsSet(Enum value) {
  return value != 0 &&
         google::protobuf::GetEnumDescriptor<Enum>()->FindValueByNumber(value);
}

// What a caller's `page_size` comes to.
int PageSize(int requested);
// A page ends early once it is this large.
inline constexpr size_t kPageBytes = 1 << 20;

}  // namespace jobtracker

#endif  // SERVER_CONVERT_VIEWS_H_
