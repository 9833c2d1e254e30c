#include "server/store/job_file_cache.h"

#include "tests/server/store/watched_store.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

class JobFileCacheTest : public ::testing::Test {
 protected:
  static constexpr JobId kJob = {1, 1};

  void Upload(const std::string& content) {
    JobFilesWriter writer(store, kJob);
    ASSERT_OK(writer.Append("f", content));
    writer.EndFile("f");
    ASSERT_OK(writer.Flush());
  }
  FilePiece Read(int64_t offset, int64_t length) {
    return Must(cache.Read(store, kJob, "f", offset, length));
  }
  bool IsCached(int64_t offset, int64_t length) {
    return cache.ReadIfCached(kJob, "f", offset, length).has_value();
  }

  WatchedStore store;
  JobFileCache cache;
};

TEST_F(JobFileCacheTest, ReadsAnyRangeAndTellsWhereTheFileEnds) {
  constexpr int64_t kChunk = kFileChunkBytes;
  for (const int64_t size : {int64_t{0}, kChunk - 1, kChunk, 3 * kChunk + 1}) {
    std::string content;
    for (int64_t i = 0; i < size; ++i) content += static_cast<char>(i % 251);
    Upload(content);
    cache.AddJob(kJob);
    for (const int64_t offset : {int64_t{0}, size / 2, size}) {
      for (const int64_t length : {int64_t{1}, kChunk, size + 1}) {
        const FilePiece piece = Read(offset, length);
        EXPECT_TRUE(piece.data == content.substr(offset, length));
        EXPECT_EQ(piece.end_of_file, offset + length >= size);
      }
    }
    for (const int64_t offset : {int64_t{-1}, size + 1, INT64_MAX}) {
      EXPECT_TRUE(
          absl::IsNotFound(cache.Read(store, kJob, "f", offset, 1).status()));
    }
    cache.RemoveJob(kJob);
  }
}

TEST_F(JobFileCacheTest, KeepsOnlyTheMostRecentlyUsedChunks) {
  constexpr int64_t kChunks = JobFileCache::kMaxChunks;
  Upload(std::string((kChunks + 1) * kFileChunkBytes, 'x'));
  cache.AddJob(kJob);
  EXPECT_FALSE(IsCached(0, 1));
  for (int64_t i = 0; i < kChunks; ++i) Read(i * kFileChunkBytes, 1);
  EXPECT_TRUE(IsCached(9, 1));
  Read(kChunks * kFileChunkBytes, 1);
  EXPECT_TRUE(IsCached(9, 1));
  EXPECT_FALSE(IsCached(kFileChunkBytes, 1));
  EXPECT_FALSE(IsCached(kFileChunkBytes - 1, 2));
}

TEST_F(JobFileCacheTest, NeverServesAnEarlierUploadUnderTheSameId) {
  Upload("discarded");
  EXPECT_EQ(Read(0, 0).data, "discarded");
  Upload("first");
  cache.AddJob(kJob);
  store.after_scan = [this] {
    cache.RemoveJob(kJob);
    Upload("second");
    cache.AddJob(kJob);
  };
  EXPECT_EQ(Read(0, 0).data, "first");
  store.after_scan = [] {};
  EXPECT_EQ(Read(0, 0).data, "second");
  cache.RemoveJob(kJob);
  EXPECT_FALSE(IsCached(0, 1));
}

}  // namespace
}  // namespace jobtracker
