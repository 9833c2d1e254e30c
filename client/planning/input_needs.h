#ifndef CLIENT_PLANNING_INPUT_NEEDS_H_
#define CLIENT_PLANNING_INPUT_NEEDS_H_

#include <set>

#include "jobtracker/v1/job.pb.h"
#include "splitmeta/input_split.h"

namespace jobtracker {

// Gathers JobSpec.input_capabilities: what a worker must be able to do for a
// job's splits. The tracker cannot tell that from the rest of the spec.
class InputNeeds {
 public:
  explicit InputNeeds(v1::CommandJob::Stdin stdin_mode)
      : stdin_mode_(stdin_mode) {}

  void AddSplit(SplitKind kind);
  void AddRange(const FileRange& range);
  // `are_all_plain` is whether every file is known to be plain text.
  void AddTo(v1::JobSpec& spec, bool are_all_plain);

 private:
  const v1::CommandJob::Stdin stdin_mode_;
  std::set<v1::Capability> needed_;
};

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_INPUT_NEEDS_H_
