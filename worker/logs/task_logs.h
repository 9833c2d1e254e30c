#ifndef WORKER_LOGS_TASK_LOGS_H_
#define WORKER_LOGS_TASK_LOGS_H_

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/files.h"
#include "base/mutex.h"
#include "base/time.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "splitmeta/ids.h"

namespace jobtracker {

// The logs of a worker's attempts: one file for each that is not empty. The
// oldest are deleted when there are too many. Thread-safe.
class TaskLogs {
 public:
  struct Bounds {
    int64_t bytes = int64_t{2} << 30;
    int64_t files = 100'000;
    Duration age = std::chrono::days(7);
  };

  // Takes over the logs that are in `directory`.
  TaskLogs(std::string directory, Bounds bounds);

  // Two trackers can issue the same attempt ID, so a log's name also holds its
  // job's UUID, if there is one. Call these around the attempt's writing.
  void Begin(const AttemptId& attempt, const std::string& job_uuid);
  void End(const AttemptId& attempt);

  // For an attempt between Begin and End.
  std::string PathOf(const AttemptId& attempt, v1::LogStream stream);
  // Records a complete log, which is deleted once it is the oldest and room is
  // needed.
  void Keep(const AttemptId& attempt, std::string path, int64_t bytes);
  // The same for a standard output that is part of its job's result. It is
  // never deleted to make room for the same job's logs. Fails if all of that
  // output would not fit. Call it before End.
  absl::Status KeepOutput(const AttemptId& attempt, int64_t bytes);

  // Nothing if there is no such log.
  std::optional<v1::LogChunk> Read(const AttemptId& attempt,
                                   const std::string& job_uuid,
                                   v1::LogStream stream, int64_t offset) const;
  // The same, for a request that came with a heartbeat's answer.
  v1::LogAnswer Answer(const v1::LogRequest& request) const;

 private:
  // A job's ID and UUID.
  using JobKey = std::pair<JobId, std::string>;

  struct Entry {
    Time time;
    std::string path;
    int64_t bytes;
    std::optional<JobKey> output_of;
  };

  std::string PathOf(const AttemptId& attempt, const std::string& job_uuid,
                     v1::LogStream stream) const;
  JobKey JobOf(const AttemptId& attempt) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // The space that all logs may take, counting a new one of `new_bytes`.
  DiskSpace Room(int64_t new_bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Deletes the oldest logs until the rest fit, but not the output of `spared`.
  void Trim(const DiskSpace& room, const std::optional<JobKey>& spared)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::string directory_;
  const Bounds bounds_;
  Mutex mutex_;
  std::map<AttemptId, std::string> job_uuids_ ABSL_GUARDED_BY(mutex_);
  bool has_logs_without_uuid_ ABSL_GUARDED_BY(mutex_) = false;
  std::deque<Entry> entries_ ABSL_GUARDED_BY(mutex_);  // Oldest first.
  int64_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<JobKey, DiskSpace> output_of_job_ ABSL_GUARDED_BY(mutex_);
};

// Adds the last few lines of a standard error to a failure's message.
absl::Status WithEndOfLog(const absl::Status& failure, absl::string_view log);

// Writes one log. Past its limit it keeps only the end, and says how much it
// left out. Whether a loss matters is for the caller to say.
class LogWriter {
 public:
  LogWriter(TaskLogs& logs, const AttemptId& attempt, v1::LogStream stream);

  void Append(absl::string_view bytes);
  // An error once a byte has been lost, to the limit or to a failed write.
  absl::Status loss() const;
  // Closes a standard output that is its task's result. Fails unless all of it
  // is kept.
  absl::Status KeepAsOutput();
  // Returns the log's tail.
  v1::LogChunk Close();

 private:
  void Write(absl::string_view bytes);

  TaskLogs& logs_;
  const AttemptId attempt_;
  const v1::LogStream stream_;
  const int64_t limit_;
  std::string path_;
  UniqueFd file_;
  absl::Status write_error_;
  int64_t written_ = 0;
  std::string tail_;
  // What came after the limit: how much, and the end of it.
  int64_t overflow_bytes_ = 0;
  std::string overflow_;
};

}  // namespace jobtracker

#endif  // WORKER_LOGS_TASK_LOGS_H_
