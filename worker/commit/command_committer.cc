#include "worker/commit/command_committer.h"

#include <array>

#include "base/status.h"

namespace jobtracker {

// Declares a CommitterFactory that another file defines in this namespace, and
// gives its address. So a committer needs no header.
// NOLINTBEGIN(bugprone-macro-parentheses): `factory` is being declared.
#define COMMITTER(factory)    \
  [] {                        \
    CommitterFactory factory; \
    return &factory;          \
  }()
// NOLINTEND(bugprone-macro-parentheses)

absl::StatusOr<std::unique_ptr<CommandCommitter>> MakeCommandCommitter(
    const AttemptContext& attempt) {
  // The first to accept the job commits it.
  const std::array factories = {
      COMMITTER(MakeTableCommitter),
      COMMITTER(MakeDirectoryCommitter),  // Accepts any job, so it is last.
  };
  for (CommitterFactory* const make : factories) {
    ASSIGN_OR_RETURN(std::unique_ptr<CommandCommitter> committer,
                     make(attempt));
    if (committer != nullptr) return committer;
  }
  return Invalid("this worker has no committer for ", attempt.spec.output());
}

#undef COMMITTER

}  // namespace jobtracker
