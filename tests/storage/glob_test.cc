#include "storage/glob.h"

#include <filesystem>

#include "storage/disk/served_file_system.h"
#include "storage/watched_file_system.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

// However a directory's removal falls between the search's operations, the
// search must not report that nothing matches, and so have its host passed
// over.
TEST(Glob, ADirectoryThatVanishesHidesNoOtherFile) {
  bool was_removed = true;
  for (int moment = 0; was_removed; ++moment) {
    Scratch scratch;
    scratch.Write("data/going/a.log", "a");
    scratch.Write("data/staying/b.log", "b");
    const auto root = Must(ServedFileSystem::Locate({scratch.Path("data")}));
    const auto served = ServedFileSystem::Make({&root, 1});
    int operations = 0;
    was_removed = false;
    const auto watched = Watch(*served, [&] {
      if (operations++ == moment) {
        was_removed =
            std::filesystem::remove_all(scratch.Path("data/going")) > 0;
      }
      return absl::OkStatus();
    });
    EXPECT_THAT(
        Must(GlobByListing(*watched, "node://a", scratch.Path("data/*/*.log"))),
        ::testing::Contains("node://a" + scratch.Path("data/staying/b.log")));
  }
}

}  // namespace
}  // namespace jobtracker
