#include "worker/task_logs.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/clock.h"
#include "base/limits.h"
#include "storage/file_system.h"

namespace jobtracker {
namespace {

constexpr int64_t kMaxStderrBytes = 8 << 20;
constexpr int64_t kMaxStdoutBytes = 64 << 20;
constexpr size_t kEndKeptBytes = 64 << 10;
constexpr size_t kChunkBytes = 512 << 10;

// Appends `bytes`, then drops all but the last `limit`.
void AppendKeepingEnd(absl::string_view bytes, size_t limit, std::string& end) {
  bytes.remove_prefix(bytes.size() - std::min(bytes.size(), limit));
  end.append(bytes.data(), bytes.size());
  end.erase(0, end.size() - std::min(end.size(), limit));
}

}  // namespace

TaskLogs::TaskLogs(std::string directory, Bounds bounds)
    : directory_(std::move(directory)), bounds_(bounds) {
  const auto names = LocalFileSystem().List(directory_);
  for (const std::string& name : names.value_or(std::vector<std::string>())) {
    std::string path = JoinPath(directory_, name);
    struct stat info = {};
    if (stat(path.c_str(), &info) != 0) continue;
    entries_.push_back(
        {FromMillis(info.st_mtime * 1000), std::move(path), info.st_size});
    bytes_ += info.st_size;
  }
  std::ranges::stable_sort(entries_, {}, &Entry::time);
  Trim();
}

std::string TaskLogs::PathOf(const AttemptId& attempt,
                             v1::LogStream stream) const {
  return absl::StrCat(directory_, "/", ToString(attempt),
                      stream == v1::LOG_STREAM_STDOUT ? ".stdout" : ".stderr");
}

void TaskLogs::Keep(std::string path, int64_t bytes) {
  const std::lock_guard lock(mutex_);
  entries_.push_back({Now(), std::move(path), bytes});
  bytes_ += bytes;
  Trim();
}

std::optional<v1::LogChunk> TaskLogs::Read(const AttemptId& attempt,
                                           v1::LogStream stream,
                                           int64_t offset) const {
  const absl::StatusOr<UniqueFd> file =
      OpenFile(PathOf(attempt, stream), O_RDONLY);
  if (!file.ok()) return std::nullopt;
  std::string data(kChunkBytes, '\0');
  const ssize_t size = pread(file->get(), data.data(), data.size(), offset);
  if (size < 0) return std::nullopt;
  data.resize(size);
  v1::LogChunk chunk;
  chunk.set_offset(offset);
  chunk.set_data(std::move(data));
  return chunk;
}

void TaskLogs::Trim() {
  while (!entries_.empty() &&
         (bytes_ > bounds_.bytes || entries_.size() > bounds_.files ||
          Now() - entries_.front().time > bounds_.age)) {
    unlink(entries_.front().path.c_str());
    bytes_ -= entries_.front().bytes;
    entries_.pop_front();
  }
}

absl::Status WithEndOfLog(const absl::Status& failure, absl::string_view log) {
  constexpr ptrdiff_t kLines = 20;
  log = absl::StripTrailingAsciiWhitespace(log);
  if (failure.ok() || log.empty()) return failure;
  const std::vector<absl::string_view> lines = absl::StrSplit(log, '\n');
  return {failure.code(),
          absl::StrCat(
              failure.message(), "\nthe end of its stderr:\n",
              absl::StrJoin(lines.end() - std::min(kLines, std::ssize(lines)),
                            lines.end(), "\n"))};
}

LogWriter::LogWriter(TaskLogs& logs, const AttemptId& attempt,
                     v1::LogStream stream)
    : logs_(logs), attempt_(attempt), stream_(stream) {}

void LogWriter::Append(absl::string_view bytes) {
  const int64_t limit =
      stream_ == v1::LOG_STREAM_STDOUT ? kMaxStdoutBytes : kMaxStderrBytes;
  const absl::string_view within = bytes.substr(0, limit - written_);
  Write(within);
  bytes.remove_prefix(within.size());
  overflow_bytes_ += std::ssize(bytes);
  AppendKeepingEnd(bytes, kEndKeptBytes, overflow_);
}

v1::LogChunk LogWriter::Close() {
  if (const int64_t lost = overflow_bytes_ - std::ssize(overflow_); lost > 0) {
    Write(absl::StrCat("\n[jobtracker: the log reached its limit; ", lost,
                       " bytes are left out here]\n"));
  }
  Write(overflow_);
  if (file_.is_open()) logs_.Keep(logs_.PathOf(attempt_, stream_), written_);
  file_.Close();
  v1::LogChunk tail;
  tail.set_offset(written_ - std::ssize(tail_));
  tail.set_data(tail_);
  return tail;
}

void LogWriter::Write(absl::string_view bytes) {
  if (bytes.empty()) return;
  if (written_ == 0) {
    auto file = OpenFile(logs_.PathOf(attempt_, stream_),
                         O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (file.ok()) file_ = *std::move(file);
  }
  // A log with a hole in it would mislead. Without its file, the tail serves.
  if (file_.is_open() && !WriteAll(file_.get(), bytes).ok()) {
    file_.Close();
    unlink(logs_.PathOf(attempt_, stream_).c_str());
  }
  written_ += std::ssize(bytes);
  AppendKeepingEnd(bytes, kLogTailBytes, tail_);
}

}  // namespace jobtracker
