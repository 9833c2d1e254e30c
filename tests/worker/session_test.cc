#include "worker/session.h"

#include <set>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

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
