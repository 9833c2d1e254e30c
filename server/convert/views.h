// The scheduler's state as the API shows it.

#ifndef SERVER_CONVERT_VIEWS_H_
#define SERVER_CONVERT_VIEWS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "jobtracker/v1/admin_service.pb.h"
#include "jobtracker/v1/job_service.pb.h"
#include "scheduler/cluster/cluster.h"
#include "server/store/records.pb.h"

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

// As stored. It counts only finished maps as progress.
v1::JobStatus StatusOf(const records::JobSummary& summary);
// For a job in the scheduler. A job leaves it when its end is stored, and until
// then no one is told of that end.
v1::JobStatus LiveStatusOf(const Cluster& cluster, const JobInProgress& job);

absl::StatusOr<v1::ListTasksResponse> TasksOf(
    const JobInProgress& job, const v1::ListTasksRequest& request);
// As many of a job's attempts as a page can show, however large the job is.
struct RecentAttempts {
  // Of maps and reduces: the latest, and older ones that still run.
  std::vector<v1::Attempt> latest;
  bool are_all = true;
  // The last few, and how many there were.
  std::vector<v1::Attempt> failed;
  size_t failures = 0;
  // The last failure of each of the last few maps and reduces that were given
  // up.
  std::vector<v1::Attempt> given_up;
};
RecentAttempts RecentAttemptsOf(const JobInProgress& job);

v1::JobExplanation ExplanationOf(const Cluster& cluster,
                                 const JobInProgress& job);

// Only the parts that an ended job has too: its hosts without a worker, and the
// costs that were kept at its end.
v1::JobExplanation LastingExplanationOf(const Cluster& cluster,
                                        const JobInProgress& job);

v1::ClusterStatus StatusOf(const Cluster& cluster);
google::protobuf::RepeatedPtrField<v1::DataDirectory> DataDirectoriesOf(
    const WorkerInfo& worker);
v1::ListWorkersResponse WorkersOf(const Cluster& cluster,
                                  const v1::ListWorkersRequest& request);
v1::ListQueuesResponse QueuesOf(const Cluster& cluster);

}  // namespace jobtracker

#endif  // SERVER_CONVERT_VIEWS_H_
