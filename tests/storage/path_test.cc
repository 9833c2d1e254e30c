#include "storage/path.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "storage/file_systems.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

std::string PartsOf(absl::string_view text) {
  const Path path(text);
  return absl::StrCat(path.scheme(), "|", path.authority(), "|", path.path());
}

TEST(Paths, HaveASchemeAnAuthorityAndAPath) {
  EXPECT_EQ(PartsOf("hdfs://nn:8020/a/b"), "hdfs|nn:8020|/a/b");
  EXPECT_EQ(PartsOf("hdfs://nn"), "hdfs|nn|");
  EXPECT_EQ(PartsOf("hdfs:///a"), "hdfs||/a");
  EXPECT_EQ(PartsOf("s3a://*/a b%20?c#d"), "s3a|*|/a b%20?c#d");
}

TEST(Paths, OnlyFileAndHdfsMayHaveOneSlash) {
  EXPECT_EQ(PartsOf("file:/a"), "file||/a");
  EXPECT_EQ(PartsOf("hdfs:/a://b"), "hdfs||/a://b");
  EXPECT_EQ(PartsOf("webhdfs:/a"), "||webhdfs:/a");
}

TEST(Paths, AnyOtherTextIsALocalPath) {
  for (const char* text : {"", "a", "/a", "//a/b", "a:b", "file:a", "://a",
                           "a/b://c", "a-b://c"}) {
    EXPECT_EQ(PartsOf(text), absl::StrCat("||", text));
    EXPECT_TRUE(Path(text).is_local()) << text;
  }
  EXPECT_TRUE(Path("file://host/a").is_local());
  EXPECT_FALSE(Path("FILE:///a").is_local());
}

TEST(Paths, Normalize) {
  EXPECT_EQ(Path("hdfs://nn").NormalizedPath(), "/");
  EXPECT_EQ(Path("hdfs://nn//a/./c/../b/").NormalizedPath(), "/a/b");
  EXPECT_EQ(Path("hdfs:/../a").NormalizedPath(), "/a");
}

TEST(Paths, ShareAFileSystemIfSchemeAndAuthorityAgree) {
  EXPECT_TRUE(Path("/a").IsOnSameFileSystem(Path("file:///b")));
  EXPECT_TRUE(Path("hdfs://nn/a").IsOnSameFileSystem(Path("hdfs://nn")));
  for (const char* other : {"/a", "hdfs:/a", "hdfs://n/a", "webhdfs://nn/a"}) {
    EXPECT_FALSE(Path("hdfs://nn/a").IsOnSameFileSystem(Path(other))) << other;
    EXPECT_FALSE(Path(other).IsOnSameFileSystem(Path("hdfs://nn/a"))) << other;
  }
}

TEST(Paths, JoinAndSplit) {
  EXPECT_EQ(JoinPath("file:/", "a"), "file:/a");
  EXPECT_EQ(ParentOf("file:/a/b"), "file:/a");
  EXPECT_EQ(ParentOf("file:/a"), "file:/");
  EXPECT_EQ(ParentOf("/a"), "/");
  EXPECT_EQ(BaseName("node://n1/a/b c"), "b c");
  EXPECT_EQ(BaseName("a"), "a");
}

TEST(Paths, LocalOnesLoseTheirSchemeForOtherPrograms) {
  FileSystem& fs = LocalFileSystem();
  for (const char* text :
       {"/a", "file:/a", "file:///a", "file://localhost/a"}) {
    EXPECT_EQ(fs.NativePath(text), "/a");
  }
  EXPECT_EQ(fs.NativePath("file://a/b"), "//a/b");
  EXPECT_EQ(fs.NativePath("file://localhost"), "//localhost");
  EXPECT_EQ(fs.NativePath("file:a"), "file:a");
}

TEST(Schemes, AnUnknownOneIsRefusedWithAListOfTheOthers) {
  const std::string error = ErrorOf(FileSystems().For("s3a://x/y"));
  for (const Scheme& scheme : RegisteredSchemes()) {
    EXPECT_THAT(error,
                ::testing::HasSubstr(absl::StrCat(" ", scheme.name, "://")));
  }
}

TEST(Schemes, SettingsAreLoadedOnlyForAPathThatNeedsThem) {
  int loads = 0;
  FileSystems file_systems(
      [&loads] {
        ++loads;
        return HdfsSettings{{"key", "value"}};
      },
      "");
  file_systems.LoadSettingsFor("/a");
  file_systems.LoadSettingsFor("s3a://x/y");
  EXPECT_TRUE(file_systems.loaded_settings().empty());
  file_systems.LoadSettingsFor("hdfs://one/a");
  file_systems.LoadSettingsFor("webhdfs://two/a");
  EXPECT_EQ(file_systems.loaded_settings().size(), 1);
  EXPECT_EQ(loads, 1);
}

}  // namespace
}  // namespace jobtracker
