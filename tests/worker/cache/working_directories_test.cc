#include "worker/cache/working_directories.h"

#include <sys/stat.h>
#include <unistd.h>

#include "storage/file_system.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(WorkingDirectories, AreUsedAgainEmpty) {
  Scratch scratch;
  FileSystem& fs = LocalFileSystem();
  WorkingDirectories directories;
  ASSERT_OK(directories.Make(scratch.Path("first")));
  const uint64_t inode = Must(fs.Stat(scratch.Path("first"))).inode;
  ASSERT_OK(MakeDirectories(scratch.Path("first/.left/over")));
  ASSERT_OK(MakeDirectories(scratch.Path("shipped/kept")));
  ASSERT_EQ(symlink("../shipped", scratch.Path("first/link").c_str()), 0);
  ASSERT_TRUE(directories.Recycle(scratch.Path("first")));

  ASSERT_OK(directories.Make(scratch.Path("second")));
  EXPECT_EQ(Must(fs.Stat(scratch.Path("second"))).inode, inode);
  EXPECT_THAT(Must(fs.List(scratch.Path("second"))), IsEmpty());
  EXPECT_THAT(Must(fs.List(scratch.Path("shipped"))), ElementsAre("kept"));

  ASSERT_TRUE(directories.Recycle(scratch.Path("second")));
  directories.RemoveSpares();
  EXPECT_THAT(Must(fs.List(scratch.Path(""))), ElementsAre("shipped"));
}

TEST(WorkingDirectories, ThatATaskHasChangedOrReplacedAreLeft) {
  Scratch scratch;
  WorkingDirectories directories;
  const std::string path = scratch.Path("first");
  ASSERT_OK(directories.Make(path));
  ASSERT_EQ(chmod(path.c_str(), 0500), 0);
  EXPECT_FALSE(directories.Recycle(path));
  ASSERT_EQ(rmdir(path.c_str()), 0);

  ASSERT_OK(MakeDirectories(scratch.Path("other/kept")));
  ASSERT_EQ(symlink("other", path.c_str()), 0);
  EXPECT_FALSE(directories.Recycle(path));
  EXPECT_THAT(Must(LocalFileSystem().List(path)), ElementsAre("kept"));
}

}  // namespace
}  // namespace jobtracker
