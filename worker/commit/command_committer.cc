#include "worker/commit/command_committer.h"

#include <array>

#include "base/status.h"

namespace jobtracker {

#define COMMITTER(factory) CommitterFactory factory;
#include "worker/commit/committers.def"
#undef COMMITTER

absl::StatusOr<std::unique_ptr<CommandCommitter>> MakeCommandCommitter(
    const AttemptContext& attempt) {
  const std::array factories = {
#define COMMITTER(factory) factory,
#include "worker/commit/committers.def"  // NOLINT(*-duplicate-include)
#undef COMMITTER
  };
  for (CommitterFactory* const make : factories) {
    ASSIGN_OR_RETURN(std::unique_ptr<CommandCommitter> committer,
                     make(attempt));
    if (committer != nullptr) return committer;
  }
  return Invalid("this worker has no committer for ", attempt.spec.output());
}

}  // namespace jobtracker
