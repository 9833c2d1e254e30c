#ifndef WORKER_RESOURCES_PROCESS_TREE_H_
#define WORKER_RESOURCES_PROCESS_TREE_H_

#include <sys/types.h>

#include <cstdint>

#include "base/time.h"

namespace jobtracker {

struct TreeSample {
  // In all, with the time of the processes that they have reaped.
  Duration cpu{};
  // What they have in memory that is no cached file, in bytes.
  int64_t memory = 0;
  // The most that one of them has in memory of the files that it has mapped.
  int64_t most_mapped = 0;
};

// A process and all of its descendants, as /proc shows them.
class ProcessTree {
 public:
  // The memory of `supervisor`, which may be the root, is left out.
  ProcessTree(pid_t root, pid_t supervisor)
      : root_(root), supervisor_(supervisor) {}

  // Pages that processes share are costly to find. They may be counted several
  // times if that gives a memory of at most `exact_above`.
  TreeSample Sample(int64_t exact_above) const;

 private:
  const pid_t root_;
  const pid_t supervisor_;
};

}  // namespace jobtracker

#endif  // WORKER_RESOURCES_PROCESS_TREE_H_
