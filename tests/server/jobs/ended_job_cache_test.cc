#include "server/jobs/ended_job_cache.h"

#include <future>

#include "base/clock.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

class EndedJobCacheTest : public ::testing::Test {
 protected:
  static constexpr int64_t kLarge = 300'000;

  // Counts the builds. `meanwhile` runs in the middle of one.
  EndedJobCache::Job Get(
      int number, int64_t tasks,
      const std::function<void()>& meanwhile = [] {}) {
    const JobId id = {1, number};
    return Must(cache.Get({id, 0}, tasks, [&]() -> EndedJobCache::Job {
      ++builds;
      meanwhile();
      return Must(JobInProgress::Create(id, "", JobSettings(),
                                        JobSplitMetaInfo(),
                                        {{.state = JobState::kSucceeded}}));
    }));
  }

  EndedJobCache cache;
  std::atomic<int> builds = 0;
};

TEST_F(EndedJobCacheTest, JobsThatAreReadInTurnAreEachBuiltOnce) {
  for (int page = 0; page < 30; ++page) {
    EXPECT_EQ(Get(page % 3, kLarge)->id().number, page % 3);
  }
  EXPECT_EQ(builds, 3);
}

TEST_F(EndedJobCacheTest, BuildingOneJobHoldsUpNoOther) {
  Get(1, kLarge);
  std::future<EndedJobCache::Job> same;
  const auto built = Get(2, kLarge, [&] {
    same = std::async(std::launch::async, [this] { return Get(2, kLarge); });
    Get(3, kLarge, [this] {
      Get(1, kLarge);
      Get(4, 10);
    });
  });
  EXPECT_EQ(same.get(), built);
  EXPECT_EQ(builds, 4);
}

TEST_F(EndedJobCacheTest, KeepsABoundedNumberOfTasksForABoundedTime) {
  const std::weak_ptr first = Get(1, 15'000'000);
  const std::weak_ptr second = Get(2, 15'000'000);
  EXPECT_TRUE(first.expired());
  EXPECT_FALSE(second.expired());
  cache.ForgetUnusedSince(Now() + std::chrono::seconds(1));
  EXPECT_TRUE(second.expired());
}

}  // namespace
}  // namespace jobtracker
