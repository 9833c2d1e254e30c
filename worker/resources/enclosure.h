#ifndef WORKER_RESOURCES_ENCLOSURE_H_
#define WORKER_RESOURCES_ENCLOSURE_H_

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <set>

#include "absl/status/status.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "worker/resources/cgroup.h"
#include "worker/resources/process_tree.h"

namespace jobtracker {

// Measures and limits the processes that serve one attempt at a time: an
// attempt process or a JVM, its supervisor, and all that they start. It must
// outlive them.
class Enclosure {
 public:
  // `delegated` is null if the worker has no cgroup. The root must have started
  // nothing but the supervisor, which it may also be.
  Enclosure(DelegatedCgroup* delegated, pid_t root, pid_t supervisor);

  // Moves the idle processes into a new cgroup, which is not charged for what
  // earlier attempts have left in memory.
  absl::Status Renew();
  // For the attempt that is about to start.
  absl::Status Limit(const v1::Launch& launch);

  // As ProcessTree::Sample, without the memory that the root has when idle.
  TreeSample Sample(int64_t exact_above) const;
  // Null if the kernel enforces nothing.
  const Cgroup* cgroup() const { return cgroup_.get(); }

 private:
  DelegatedCgroup* const delegated_;
  const std::set<pid_t> own_processes_;
  const ProcessTree tree_;
  const int64_t idle_memory_;
  std::unique_ptr<Cgroup> cgroup_;
};

}  // namespace jobtracker

#endif  // WORKER_RESOURCES_ENCLOSURE_H_
