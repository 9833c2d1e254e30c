#include "client/connection/channel.h"

#include <gtest/gtest.h>

#include <cerrno>
#include <cstdlib>

#include "absl/base/internal/sysinfo.h"

namespace jobtracker {
namespace {

// Dial says why this matters. Only a process's first look-up sets errno, so the
// test needs a new process.
TEST(ChannelTest, LookingUpTheFrequencyAfterDialLeavesErrnoAlone) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(
      {
        const auto channel = Dial("127.0.0.1:1", "", "never-called");
        errno = 0;
        absl::base_internal::NominalCPUFrequency();
        std::_Exit(errno);
      },
      testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace jobtracker
