#include "worker/logs/task_logs.h"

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
#include "base/status.h"
#include "base/text.h"
#include "storage/file_system.h"
#include "worker/disk/disk_room.h"
#include "worker/process/task_user.h"

namespace jobtracker {
namespace {

constexpr int64_t kMaxStderrBytes = 8 << 20;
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
  const MutexLock lock(mutex_);
  const auto names = LocalFileSystem().List(directory_);
  for (const std::string& name : names.value_or(std::vector<std::string>())) {
    std::string path = JoinPath(directory_, name);
    struct stat info = {};
    if (stat(path.c_str(), &info) != 0) continue;
    has_logs_without_uuid_ |= std::ranges::count(name, '.') == 1;
    entries_.push_back(
        {FromMillis(info.st_mtime * 1000), std::move(path), info.st_size});
    bytes_ += info.st_size;
  }
  std::ranges::stable_sort(entries_, {}, &Entry::time);
  Trim({bounds_.bytes, bounds_.files}, std::nullopt);
}

void TaskLogs::Begin(const AttemptId& attempt, const std::string& job_uuid) {
  const MutexLock lock(mutex_);
  job_uuids_[attempt] = job_uuid;
  has_logs_without_uuid_ |= job_uuid.empty();
  if (!has_logs_without_uuid_) return;
  // Read falls back on those, which may be of another tracker's job with the
  // same ID.
  for (const auto stream : {v1::LOG_STREAM_STDOUT, v1::LOG_STREAM_STDERR}) {
    unlink(PathOf(attempt, "", stream).c_str());
  }
}

void TaskLogs::End(const AttemptId& attempt) {
  const MutexLock lock(mutex_);
  job_uuids_.erase(attempt);
}

std::string TaskLogs::PathOf(const AttemptId& attempt, v1::LogStream stream) {
  const MutexLock lock(mutex_);
  return PathOf(attempt, JobOf(attempt).second, stream);
}

TaskLogs::JobKey TaskLogs::JobOf(const AttemptId& attempt) {
  const auto found = job_uuids_.find(attempt);
  return {attempt.task.job, found == job_uuids_.end() ? "" : found->second};
}

std::string TaskLogs::PathOf(const AttemptId& attempt,
                             const std::string& job_uuid,
                             v1::LogStream stream) const {
  std::string uuid = job_uuid;
  std::erase_if(uuid, [](char c) { return !absl::ascii_isalnum(c); });
  return absl::StrCat(directory_, "/", ToString(attempt),
                      uuid.empty() ? "" : ".", uuid,
                      stream == v1::LOG_STREAM_STDOUT ? ".stdout" : ".stderr");
}

void TaskLogs::Keep(const AttemptId& attempt, std::string path, int64_t bytes) {
  const MutexLock lock(mutex_);
  const DiskSpace room = Room(bytes);
  entries_.push_back({Now(), std::move(path), bytes});
  bytes_ += bytes;
  Trim(room, JobOf(attempt));
}

absl::Status TaskLogs::KeepOutput(const AttemptId& attempt, int64_t bytes) {
  const MutexLock lock(mutex_);
  const JobKey job = JobOf(attempt);
  const DiskSpace room = Room(bytes);
  const auto found = output_of_job_.find(job);
  const DiskSpace kept =
      found == output_of_job_.end() ? DiskSpace() : found->second;
  if (kept.bytes + bytes > room.bytes || kept.files + 1 > room.files) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "its job's output is over the ", FormatSize(room.bytes), " or ",
        Plural(room.files, "file"),
        " that this worker can keep with its logs; give the job an --output"));
  }
  output_of_job_[job] = {kept.bytes + bytes, kept.files + 1};
  entries_.push_back(
      {Now(), PathOf(attempt, job.second, v1::LOG_STREAM_STDOUT), bytes, job});
  bytes_ += bytes;
  Trim(room, job);
  return absl::OkStatus();
}

std::optional<v1::LogChunk> TaskLogs::Read(const AttemptId& attempt,
                                           const std::string& job_uuid,
                                           v1::LogStream stream,
                                           int64_t offset) const {
  // A task could have put a pipe there, which must not hold the worker up.
  constexpr int kFlags = O_RDONLY | O_NONBLOCK;
  absl::StatusOr<UniqueFd> file =
      OpenFile(PathOf(attempt, job_uuid, stream), kFlags);
  // Release 0.1 named all logs without a UUID.
  if (!file.ok()) file = OpenFile(PathOf(attempt, "", stream), kFlags);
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

v1::LogAnswer TaskLogs::Answer(const v1::LogRequest& request) const {
  v1::LogAnswer answer;
  answer.set_request_id(request.request_id());
  const std::optional<AttemptId> id = ParseAttemptId(request.attempt_id());
  if (!id) return answer;
  if (auto chunk =
          Read(*id, request.job_uuid(), request.stream(), request.offset())) {
    *answer.mutable_chunk() = *std::move(chunk);
  }
  return answer;
}

// Logs grow only while they leave as much free as they take, so they never fill
// the disk. Nor do they shrink when something else fills it.
DiskSpace TaskLogs::Room(int64_t new_bytes) {
  DiskSpace room = {bounds_.bytes, bounds_.files};
  const std::optional<DiskRoom> disk = DiskRoom::Of(directory_);
  if (!disk) return room;
  const auto share = [](int64_t taken, int64_t added, int64_t free) {
    return std::max(taken, (taken + added + free) / 2);
  };
  room.bytes = std::min(room.bytes, share(bytes_, new_bytes, disk->free.bytes));
  if (disk->capacity.files > 0) {
    room.files =
        std::min(room.files, share(std::ssize(entries_), 1, disk->free.files));
  }
  return room;
}

void TaskLogs::Trim(const DiskSpace& room,
                    const std::optional<JobKey>& spared) {
  const FilesAsWorker as_worker;
  for (size_t unseen = entries_.size(); unseen > 0; --unseen) {
    const bool fits =
        bytes_ <= room.bytes && std::ssize(entries_) <= room.files;
    if (fits && Now() - entries_.front().time <= bounds_.age) return;
    Entry oldest = std::move(entries_.front());
    entries_.pop_front();
    if (oldest.output_of && oldest.output_of == spared) {
      oldest.time = Now();
      entries_.push_back(std::move(oldest));
      continue;
    }
    unlink(oldest.path.c_str());
    bytes_ -= oldest.bytes;
    if (!oldest.output_of) continue;
    DiskSpace& output = output_of_job_[*oldest.output_of];
    output.bytes -= oldest.bytes;
    if (--output.files == 0) output_of_job_.erase(*oldest.output_of);
  }
}

absl::Status WithEndOfLog(const absl::Status& failure, absl::string_view log) {
  constexpr ptrdiff_t kLines = 20;
  log = absl::StripTrailingAsciiWhitespace(log);
  if (failure.ok() || log.empty()) return failure;
  const std::vector<absl::string_view> lines = absl::StrSplit(log, '\n');
  return WithMessage(
      failure,
      absl::StrCat(
          failure.message(), "\nthe end of its stderr:\n",
          absl::StrJoin(lines.end() - std::min(kLines, std::ssize(lines)),
                        lines.end(), "\n")));
}

LogWriter::LogWriter(TaskLogs& logs, const AttemptId& attempt,
                     v1::LogStream stream)
    : logs_(logs),
      attempt_(attempt),
      stream_(stream),
      limit_(stream == v1::LOG_STREAM_STDOUT ? kMaxStdoutBytes
                                             : kMaxStderrBytes) {}

void LogWriter::Append(absl::string_view bytes) {
  const absl::string_view within = bytes.substr(0, limit_ - written_);
  Write(within);
  bytes.remove_prefix(within.size());
  overflow_bytes_ += std::ssize(bytes);
  AppendKeepingEnd(bytes, kLogEndBytes, overflow_);
}

absl::Status LogWriter::loss() const {
  if (overflow_bytes_ > 0) {
    return absl::OutOfRangeError(
        absl::StrCat("its output is over the limit of ", FormatSize(limit_),
                     " that is kept with the logs; give the job an --output"));
  }
  // The tail goes to the tracker, so a log that short needs no file.
  if (written_ == std::ssize(tail_)) return absl::OkStatus();
  return Annotate("cannot keep its output", write_error_);
}

absl::Status LogWriter::KeepAsOutput() {
  RETURN_IF_ERROR(loss());
  if (written_ == std::ssize(tail_)) return absl::OkStatus();
  const FilesAsWorker as_worker;
  if (!IsAt(file_, path_)) {
    return absl::DataLossError(
        absl::StrCat("cannot keep its output: ", path_, " has been removed"));
  }
  file_.Close();
  absl::Status kept = logs_.KeepOutput(attempt_, written_);
  if (!kept.ok()) unlink(path_.c_str());
  return kept;
}

v1::LogChunk LogWriter::Close() {
  if (const int64_t lost = overflow_bytes_ - std::ssize(overflow_); lost > 0) {
    Write(absl::StrCat("\n[jobtracker: the log reached its limit; ", lost,
                       " bytes are left out here]\n"));
  }
  Write(overflow_);
  if (file_.is_open()) logs_.Keep(attempt_, path_, written_);
  file_.Close();
  v1::LogChunk tail;
  tail.set_offset(written_ - std::ssize(tail_));
  tail.set_data(tail_);
  return tail;
}

void LogWriter::Write(absl::string_view bytes) {
  if (bytes.empty()) return;
  if (written_ == 0) {
    const FilesAsWorker as_worker;
    path_ = logs_.PathOf(attempt_, stream_);
    auto file =
        OpenFile(path_, O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK, 0600);
    write_error_ = file.status();
    if (file.ok()) file_ = *std::move(file);
  }
  if (file_.is_open()) {
    write_error_ = Annotate(path_, WriteAll(file_.get(), bytes));
  }
  // A log with a hole in it would mislead. So the file is removed, and only the
  // tail is kept.
  if (file_.is_open() && !write_error_.ok()) {
    file_.Close();
    const FilesAsWorker as_worker;
    unlink(path_.c_str());
  }
  written_ += std::ssize(bytes);
  AppendKeepingEnd(bytes, kLogTailBytes, tail_);
}

}  // namespace jobtracker
