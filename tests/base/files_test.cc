#include "base/files.h"

#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/testing.h"

namespace jobtracker {
namespace {

TEST(Files, MeasuresAndRemovesATreeDeeperThanAnyPath) {
  constexpr int kDepth = 3000;
  const Scratch scratch;
  const std::string outside = scratch.Write("outside/kept", "x");
  scratch.Write("tree/file", std::string(1 << 20, 'x'));
  UniqueFd here = Must(OpenFile(scratch.Path("tree"), O_RDONLY));
  for (int level = 0; level < kDepth; ++level) {
    ASSERT_EQ(mkdirat(here.get(), "directory", 0700), 0);
    ASSERT_EQ(symlinkat(scratch.Path("outside").c_str(), here.get(), "link"),
              0);
    UniqueFd inner(openat(here.get(), "directory", O_RDONLY));
    ASSERT_EQ(fchmod(here.get(), 0500), 0);
    here = std::move(inner);
  }
  ASSERT_EQ(fchmod(here.get(), 0), 0);

  const DiskSpace used = MeasureTree(scratch.Path("tree"));
  EXPECT_EQ(used.files, 2 + 2 * kDepth);
  EXPECT_GT(used.bytes, 0);
  EXPECT_OK(RemoveTree(scratch.Path("tree")));
  EXPECT_EQ(MeasureTree(scratch.Path("tree")).files, 0);
  EXPECT_EQ(Must(ReadFile(outside)), "x");
}

}  // namespace
}  // namespace jobtracker
