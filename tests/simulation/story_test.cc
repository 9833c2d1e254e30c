// Each file in stories/ holds events, after "> ", and what the scheduler does
// about each. A line of "#" is a comment, and "---" starts a new scheduler.
// UPDATE_STORIES=1 rewrites the files; read the difference before keeping it.

#include "tests/simulation/story.h"

#include <cstdlib>
#include <filesystem>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

std::vector<std::string> StoryFiles() {
  std::vector<std::string> paths;
  for (const auto& entry :
       std::filesystem::directory_iterator("tests/simulation/stories")) {
    paths.push_back(entry.path());
  }
  return paths;
}

class StoryTest : public ::testing::TestWithParam<std::string> {};

TEST_P(StoryTest, HappensAsWritten) {
  const std::string written = Must(ReadFile(GetParam()));
  auto story = std::make_unique<Story>();
  std::string happened;
  for (absl::string_view line :
       absl::StrSplit(absl::StripSuffix(written, "\n"), '\n')) {
    if (line == "---") story = std::make_unique<Story>();
    if (line.empty() || line[0] == '#' || line[0] == '>' || line == "---") {
      happened += std::string(line) + "\n";
    }
    if (absl::ConsumePrefix(&line, "> ")) {
      SCOPED_TRACE(line);
      ASSERT_NO_THROW(happened += story->Play(line)) << happened;
    }
  }
  if (std::getenv("UPDATE_STORIES") != nullptr) {
    EXPECT_OK(ReplaceFile(GetParam(), happened));
  }
  EXPECT_EQ(happened, written);
}

INSTANTIATE_TEST_SUITE_P(All, StoryTest, ::testing::ValuesIn(StoryFiles()));

}  // namespace
}  // namespace jobtracker
