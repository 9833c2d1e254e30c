#include "worker/logs/task_logs.h"

#include "tests/support/testing.h"

namespace jobtracker {
namespace {

constexpr v1::LogStream kStdout = v1::LOG_STREAM_STDOUT;
constexpr v1::LogStream kStderr = v1::LOG_STREAM_STDERR;

AttemptId Numbered(int number) { return {{{1, 1}, TaskType::kMap, 0}, number}; }

TEST(TaskLogs, KeepsTheStartAndEndOfAFlood) {
  const Scratch scratch;
  TaskLogs logs(scratch.Path(""), {});
  LogWriter writer(logs, Numbered(0), kStderr);
  writer.Append("first");
  for (int i = 0; i < 20; ++i) writer.Append(std::string(1 << 20, '.'));
  writer.Append("last");
  const v1::LogChunk tail = writer.Close();

  const std::string file = Must(ReadFile(logs.PathOf(Numbered(0), kStderr)));
  EXPECT_LT(file.size(), 9 << 20);
  EXPECT_TRUE(file.starts_with("first") && file.ends_with("last"));
  EXPECT_NE(file.find("bytes are left out here"), std::string::npos);
  EXPECT_EQ(file.substr(tail.offset()), tail.data());
}

TEST(TaskLogs, DeletesTheOldestAlsoAfterARestart) {
  const Scratch scratch;
  TaskLogs logs(scratch.Path(""), {.bytes = 25});
  for (int i = 0; i < 3; ++i) {
    LogWriter writer(logs, Numbered(i), kStderr);
    writer.Append("ten bytes\n");
    writer.Close();
  }
  EXPECT_FALSE(logs.Read(Numbered(0), "", kStderr, 0).has_value());
  EXPECT_EQ(logs.Read(Numbered(1), "", kStderr, 4).value().data(), "bytes\n");

  const TaskLogs restarted(scratch.Path(""), {.files = 1});
  EXPECT_FALSE(restarted.Read(Numbered(1), "", kStderr, 0).has_value());
  EXPECT_TRUE(restarted.Read(Numbered(2), "", kStderr, 0).has_value());
}

TEST(TaskLogs, GivesNoLogOfAnotherJobWithTheSameId) {
  const Scratch scratch;
  TaskLogs logs(scratch.Path(""), {});
  const auto run = [&logs](const std::string& uuid, const std::string& text) {
    logs.Begin(Numbered(0), uuid);
    LogWriter writer(logs, Numbered(0), kStderr);
    writer.Append(text);
    writer.Close();
    logs.End(Numbered(0));
  };
  const auto read = [&logs](const std::string& uuid) {
    return logs.Read(Numbered(0), uuid, kStderr, 0)
        .value_or(v1::LogChunk())
        .data();
  };
  // As a worker of release 0.1 left it, before it was upgraded.
  run("", "unkeyed");
  EXPECT_EQ(read("a"), "unkeyed");
  run("b", "old");
  run("c", "");
  EXPECT_EQ(read("b"), "old");
  EXPECT_EQ(read("c"), "");
}

TEST(TaskLogs, NeverPushesOutTheOutputOfTheJobThatWrites) {
  const Scratch scratch;
  TaskLogs logs(scratch.Path(""), {.bytes = 12'000});
  const std::string text(5000, '.');
  const auto run = [&](int number, const std::string& uuid) {
    logs.Begin(Numbered(number), uuid);
    LogWriter output(logs, Numbered(number), kStdout);
    LogWriter errors(logs, Numbered(number), kStderr);
    output.Append(text);
    errors.Append(text);
    absl::Status kept = output.KeepAsOutput();
    errors.Close();
    output.Close();
    logs.End(Numbered(number));
    return kept;
  };
  const auto has_output = [&logs](int number, const std::string& uuid) {
    return logs.Read(Numbered(number), uuid, kStdout, 0).has_value();
  };
  ASSERT_OK(run(0, "a"));
  ASSERT_OK(run(1, "a"));
  EXPECT_THAT(ErrorOf(run(2, "a")), testing::HasSubstr("--output"));
  EXPECT_TRUE(has_output(0, "a") && has_output(1, "a"));
  EXPECT_FALSE(has_output(2, "a"));

  ASSERT_OK(run(0, "b"));
  ASSERT_OK(run(1, "b"));
  EXPECT_TRUE(has_output(0, "b") && has_output(1, "b"));
  EXPECT_FALSE(has_output(0, "a") || has_output(1, "a"));
}

TEST(TaskLogs, SaysWhenALogIsNotWhole) {
  const Scratch scratch;
  ASSERT_OK(MakeDirectories(scratch.Path("logs")));
  TaskLogs logs(scratch.Path("logs"), {});
  LogWriter removed(logs, Numbered(0), v1::LOG_STREAM_STDOUT);
  removed.Append(std::string(5000, '.'));
  ASSERT_OK(RemoveTree(scratch.Path("logs")));
  EXPECT_THAT(ErrorOf(removed.KeepAsOutput()), testing::HasSubstr("removed"));

  LogWriter unwritten(logs, Numbered(1), v1::LOG_STREAM_STDOUT);
  unwritten.Append("the tail holds this");
  EXPECT_OK(unwritten.KeepAsOutput());
  unwritten.Append(std::string(5000, '.'));
  EXPECT_THAT(ErrorOf(unwritten.loss()), testing::HasSubstr("No such file"));
}

}  // namespace
}  // namespace jobtracker
