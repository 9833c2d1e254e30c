#include "scheduler/resources/resources.h"

#include "scheduler/resources/resource_kind.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

Resources Slots(int64_t maps, int64_t reduces) {
  return Resources::Of(Resource::kMapSlots, maps) +
         Resources::Of(Resource::kReduceSlots, reduces);
}

TEST(Resources, CoverOnlyIfEveryEntryIsEnough) {
  EXPECT_TRUE(Slots(2, 1).Covers(Slots(2, 0)));
  EXPECT_FALSE(Slots(9, 0).Covers(Slots(1, 1)));
  EXPECT_FALSE(Slots(1, 1).Covers(Slots(9, 0)));
}

TEST(Resources, AreWorkedOutEntryByEntry) {
  EXPECT_EQ(Slots(5, 1) - Slots(2, 3), Slots(3, -2));
  EXPECT_EQ(Slots(5, 1).MinusOrZero(Slots(2, 3)), Slots(3, 0));
  EXPECT_EQ(Min(Slots(5, 1), Slots(2, 3)), Slots(2, 1));
  EXPECT_EQ(Slots(2, 1) * 3, Slots(6, 3));
}

TEST(Resources, TheScarcestDecidesHowManyTasksFit) {
  EXPECT_EQ(Slots(7, 0).CountFitting(Slots(2, 0)), 3);
  EXPECT_EQ(Slots(7, 1).CountFitting(Slots(2, 1)), 1);
}

TEST(Resources, NamedUnitsAreAddedAndComparedByName) {
  const Resources gpus = ToResources({0, {{"gpu", 2}}});
  const Resources both = gpus + ToResources({0, {{"gpu", 1}, {"license", 5}}});
  EXPECT_EQ(both.units().counts(), (UnitCounts{{"gpu", 3}, {"license", 5}}));
  EXPECT_TRUE(both.Covers(gpus));
  EXPECT_FALSE(gpus.Covers(both));
  EXPECT_FALSE(gpus.Overlaps(ToResources({0, {{"license", 1}}})));
  EXPECT_TRUE((both - both).empty());
  EXPECT_EQ(both.CountFitting(gpus), 1);
  EXPECT_DOUBLE_EQ(gpus.DominantShareOf(both), 2.0 / 3);
}

TEST(Resources, MemoryIsRoundedSoThatAWorkerIsNeverOverfilled) {
  constexpr int64_t kOdd = (100 << 20) + 1;
  EXPECT_EQ(CapacityOf({.offered = {kOdd}})[Resource::kMemory], 100);
  EXPECT_EQ(NeedOf({.per_map = {kOdd}}, StageKind::kMap)[Resource::kMemory],
            101);
}

TEST(Resources, AnAttemptThatCommitsKeepsWhatItsProcessesHave) {
  const JobSettings job = {.slots_per_map = 3,
                           .per_map = {1 << 20, {{"gpu", 1}}}};
  const Resources need = NeedOf(job, StageKind::kMap);
  EXPECT_EQ(need, Slots(3, 0) + ToResources(job.per_map));
  EXPECT_EQ(NeedOf(job, StageKind::kReduce), Slots(0, 1));
  EXPECT_TRUE(HeldDuringCommit(need, {}).empty());
  EXPECT_EQ(HeldDuringCommit(need, need.Shared()), ToResources(job.per_map));
  EXPECT_EQ(HeldDuringCommit(NeedOf(job, StageKind::kCommit), {}),
            Resources::Of(Resource::kStepSlots, 1));
}

}  // namespace

}  // namespace jobtracker
