#include "worker/session.h"

#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

// Its attempts do nothing but have a long status line.
class TalkativeExecutor final : public Executor {
 public:
  void Start(const v1::Launch& launch) override {
    running.insert(launch.attempt_id());
  }
  void Commit(const v1::Commit& /*commit*/) override {}
  void Stop(const std::string& attempt_id) override {
    EXPECT_TRUE(running.contains(attempt_id));
  }
  void Describe(v1::AttemptReport& report) override {
    EXPECT_TRUE(running.contains(report.attempt_id()));
    report.set_message(std::string(20'000, 's'));
  }

  std::set<std::string> running;
};

void LaunchMany(int count, WorkerSession& session) {
  v1::HeartbeatResponse orders;
  for (int i = 0; i < count; ++i) {
    orders.add_launches()->set_attempt_id(absl::StrCat(i));
  }
  session.Obey(orders);
}

// Two slots, which "a" and "b" hold. "c" and "d" are launched ahead.
class LaunchesAhead : public ::testing::Test {
 protected:
  LaunchesAhead() {
    v1::HeartbeatResponse orders;
    for (const std::string id : {"a", "b", "c", "d"}) {
      v1::Launch& launch = *orders.add_launches();
      launch.set_attempt_id(id);
      launch.set_kind(v1::Launch::KIND_MAP);
      launch.set_slots(1);
      launch.set_is_ahead(id >= "c");
    }
    session.Obey(orders);
  }

  void Report(const std::string& id, v1::AttemptState state) {
    v1::AttemptReport report;
    report.set_attempt_id(id);
    report.set_state(state);
    session.OnProgress(report);
  }

  std::vector<v1::AttemptState> States() {
    std::vector<v1::AttemptState> states;
    const v1::HeartbeatRequest request = session.NextRequest();
    for (const auto& report : request.attempts())
      states.push_back(report.state());
    return states;
  }

  TalkativeExecutor executor;
  WorkerSession session{1, 2, executor};
};

TEST_F(LaunchesAhead, StartInOrderAsSlotsComeFree) {
  EXPECT_THAT(executor.running, ElementsAre("a", "b"));
  EXPECT_THAT(States(), Each(v1::ATTEMPT_STATE_RUNNING));
  Report("a", v1::ATTEMPT_STATE_COMMIT_PENDING);
  Report("a", v1::ATTEMPT_STATE_SUCCEEDED);
  EXPECT_THAT(executor.running, ElementsAre("a", "b", "c"));
  Report("b", v1::ATTEMPT_STATE_FAILED);
  EXPECT_THAT(executor.running, ElementsAre("a", "b", "c", "d"));
}

TEST_F(LaunchesAhead, ThatAreStoppedNeverStart) {
  session.StopAll();
  EXPECT_THAT(
      States(),
      ElementsAre(v1::ATTEMPT_STATE_STOPPING, v1::ATTEMPT_STATE_STOPPING,
                  v1::ATTEMPT_STATE_KILLED, v1::ATTEMPT_STATE_KILLED));
  Report("a", v1::ATTEMPT_STATE_KILLED);
  EXPECT_THAT(executor.running, ElementsAre("a", "b"));
}

TEST_F(LaunchesAhead, AreGivenBackOnceTheyHaveWaitedLong) {
  const Time due = session.GiveBackOverdue(FromMillis(1000));
  EXPECT_EQ(due, FromMillis(1250));
  Report("a", v1::ATTEMPT_STATE_SUCCEEDED);
  EXPECT_EQ(session.GiveBackOverdue(due - Duration(1)), due);
  EXPECT_EQ(session.GiveBackOverdue(due), kNever);
  EXPECT_THAT(
      States(),
      ElementsAre(v1::ATTEMPT_STATE_SUCCEEDED, v1::ATTEMPT_STATE_RUNNING,
                  v1::ATTEMPT_STATE_RUNNING, v1::ATTEMPT_STATE_KILLED));
}

TEST(WorkerSession, CutsStatusLinesToFit) {
  TalkativeExecutor executor;
  WorkerSession session(1, 2, executor);
  LaunchMany(2 * kMaxSlots, session);
  const v1::HeartbeatRequest request = session.NextRequest();
  EXPECT_EQ(request.attempts_size(), 2 * kMaxSlots);
  EXPECT_LT(request.ByteSizeLong(), 2 << 20);
}

TEST(WorkerSession, ResultsWaitTheirTurnAndNoAttemptIsLeftOut) {
  constexpr int kAttempts = 40;
  TalkativeExecutor executor;
  WorkerSession session(1, 2, executor);
  LaunchMany(kAttempts, session);
  v1::AttemptReport result;
  result.set_state(v1::ATTEMPT_STATE_SUCCEEDED);
  for (int i = 0; i < 600; ++i) {
    v1::Counter& counter = *result.add_counters();
    counter.set_group(std::string(1000, 'g'));
    counter.set_name(std::string(1000, 'n'));
  }
  for (const std::string& id : std::exchange(executor.running, {})) {
    result.set_attempt_id(id);
    session.OnProgress(result);
  }
  EXPECT_FALSE(session.IsBusy());
  EXPECT_TRUE(session.HasWaitingResults());
  session.StopAll();

  // The tracker acknowledges one at a time.
  std::set<std::string> sent;
  for (int left = kAttempts; left > 0; --left) {
    const v1::HeartbeatRequest request = session.NextRequest();
    ASSERT_EQ(request.attempts_size(), left);
    EXPECT_LT(request.ByteSizeLong(), 5 << 20);
    v1::HeartbeatResponse answer;
    for (const v1::AttemptReport& report : request.attempts()) {
      if (report.state() != v1::ATTEMPT_STATE_SUCCEEDED) {
        EXPECT_FALSE(sent.contains(report.attempt_id()));
        continue;
      }
      EXPECT_EQ(report.counters_size(), kMaxCounters + 1);
      sent.insert(report.attempt_id());
      if (answer.acknowledged().empty()) {
        answer.add_acknowledged(report.attempt_id());
      }
    }
    session.Obey(answer);
  }
  EXPECT_TRUE(session.is_empty());
  EXPECT_EQ(sent.size(), kAttempts);
}

}  // namespace
}  // namespace jobtracker
