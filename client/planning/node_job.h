#ifndef CLIENT_PLANNING_NODE_JOB_H_
#define CLIENT_PLANNING_NODE_JOB_H_

#include <set>
#include <string>

#include "absl/strings/string_view.h"
#include "jobtracker/v1/job.pb.h"

namespace jobtracker {

// Gathers what a job's spec must say about its paths on workers' own disks.
class NodeJob {
 public:
  // The path may be of any file system.
  void AddInput(absl::string_view path);
  // Call it once the spec has its output, its command and its runner.
  void AddTo(v1::JobSpec& spec) const;

 private:
  // They hold all of the input, and are few enough for a data grant.
  std::set<std::string> directories_;
};

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_NODE_JOB_H_
