#include "worker/commit/lease.h"

#include <sys/wait.h>

#include <chrono>
#include <csignal>

#include "base/clock.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

using std::chrono::hours;

class LeaseTest : public ::testing::Test {
 protected:
  // A stopped process, in a group of its own, that exits once it is woken.
  LeaseTest() : child(fork()) {
    if (child == 0) {
      setpgid(0, 0);
      raise(SIGSTOP);
      _exit(0);
    }
    waitpid(child, nullptr, WUNTRACED);
  }

  bool IsKilled() const {
    int status = 0;
    waitpid(child, &status, 0);
    return WIFSIGNALED(status);
  }

  const pid_t child;
  Lease lease;
};

TEST_F(LeaseTest, KillsEvenAStoppedProcessWhenItRunsOut) {
  lease.Renew(Now());
  const auto watchdog = lease.Guard(child, std::chrono::milliseconds(50));
  EXPECT_TRUE(IsKilled());
}

TEST_F(LeaseTest, SparesAProcessThatFinishesInTime) {
  lease.Renew(Now());
  EXPECT_FALSE(Must(lease.Guard(child, hours(1)))->has_fired());
  kill(child, SIGCONT);
  EXPECT_FALSE(IsKilled());
}

}  // namespace
}  // namespace jobtracker
