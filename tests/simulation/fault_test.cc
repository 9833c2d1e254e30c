#include "absl/strings/match.h"
#include "base/log.h"
#include "tests/simulation/faults/simulation.h"
#include "tests/support/testing.h"

namespace jobtracker::faults {
namespace {

using ::testing::StartsWith;

constexpr uint64_t kSeeds = 500;
// Few seeds show some kinds of sabotage, and any change to the tracker changes
// which. The search ends at the first.
constexpr uint64_t kSeedsSearched = 5000;

class Faults : public ::testing::Test {
 protected:
  Faults() { SetLogLevel(LogLevel::kNone); }

  // Only violations that start with `kind` count.
  static std::string FirstViolation(Sabotage sabotage,
                                    absl::string_view kind = "") {
    for (uint64_t seed = 0; seed < kSeedsSearched; ++seed) {
      const absl::Status status = RunSeed(seed, sabotage);
      if (status.ok() || !absl::StartsWith(status.message(), kind)) continue;
      EXPECT_EQ(RunSeed(seed, sabotage), status)
          << "a seed must replay its failure";
      return std::string(status.message());
    }
    return "none";
  }
};

TEST_F(Faults, BreakNoInvariant) {
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    ASSERT_OK(RunSeed(seed)) << "replay it with: ./dev faults 1 " << seed;
  }
}

class BrokenCommitRule : public Faults,
                         public ::testing::WithParamInterface<Sabotage> {};

TEST_P(BrokenCommitRule, IsCaught) {
  EXPECT_THAT(FirstViolation(GetParam()), StartsWith("output:"));
}

INSTANTIATE_TEST_SUITE_P(
    Faults, BrokenCommitRule,
    ::testing::Values(Sabotage::kUnfencedTask, Sabotage::kUnfencedTableCommit,
                      Sabotage::kNoLease, Sabotage::kRepeatedCommit,
                      Sabotage::kReplacingRename, Sabotage::kCleanUpInCommit,
                      Sabotage::kSwallowedError, Sabotage::kNoOwner,
                      Sabotage::kUnfencedOverwrite, Sabotage::kUnsyncedDraft));

TEST_F(Faults, ACommittedMapWithoutItsOutputIsCaught) {
  EXPECT_THAT(FirstViolation(Sabotage::kCommittedMapOutput),
              StartsWith("progress:"));
}

TEST_F(Faults, ALaunchAheadThatDoesNotWaitIsCaught) {
  EXPECT_THAT(FirstViolation(Sabotage::kEagerLaunchAhead),
              StartsWith("resources:"));
}

TEST_F(Faults, ASpareFenceThatIsNotMovedIsCaught) {
  EXPECT_THAT(FirstViolation(Sabotage::kUnmovedSpareFence),
              StartsWith("progress:"));
}

TEST_F(Faults, ABrokenAcknowledgementRuleIsCaught) {
  EXPECT_THAT(FirstViolation(Sabotage::kAcknowledgement),
              StartsWith("stored first:"));
}

TEST_F(Faults, AJobThatDoesNotWaitIsCaught) {
  EXPECT_THAT(FirstViolation(Sabotage::kEagerChain), StartsWith("chains:"));
}

TEST_F(Faults, AForgottenKeyIsCaught) {
  // The second job may first show as damage to the output of the first.
  EXPECT_THAT(FirstViolation(Sabotage::kForgottenKeys, "keys:"),
              StartsWith("keys:"));
}

TEST_F(Faults, ABrokenEpochRuleIsCaught) {
  // An ID that comes twice may first show as a result that changes.
  EXPECT_THAT(FirstViolation(Sabotage::kEpoch, "IDs:"), StartsWith("IDs:"));
}

}  // namespace
}  // namespace jobtracker::faults
