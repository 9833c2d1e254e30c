#include <unistd.h>

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "cli/commands/job_commands.h"
#include "cli/terminal/follow.h"
#include "cli/terminal/output.h"
#include "client/logs.h"
#include "splitmeta/ids.h"

namespace jobtracker::cli {
namespace {

constexpr Duration kFollowInterval = std::chrono::milliseconds(500);

class LogPrinter {
 public:
  LogPrinter(const LogsFlags& flags, Connection& tracker)
      : flags_(flags), tracker_(tracker) {}

  // For an attempt that it has seen before, prints only what is new.
  absl::Status Print(const v1::Attempt& attempt) {
    const bool is_named = ParseAttemptId(flags_.task).has_value();
    if (is_named && attempt.attempt_id() != flags_.task) {
      return absl::OkStatus();
    }
    // A job's standard output comes only from attempts that succeeded and whose
    // output is not lost.
    if (flags_.only_stdout && !is_named &&
        (attempt.state() != v1::ATTEMPT_STATE_SUCCEEDED ||
         attempt.output_lost())) {
      return absl::OkStatus();
    }
    Cursor& cursor = cursors_[attempt.attempt_id()];
    if (cursor.has_ended) return absl::OkStatus();
    Json entry = {{"attempt_id", attempt.attempt_id()},
                  {"host", attempt.host()},
                  {"state", ShortName(attempt.state())}};
    for (const v1::LogStream stream :
         {v1::LOG_STREAM_STDOUT, v1::LOG_STREAM_STDERR}) {
      const bool is_stdout = stream == v1::LOG_STREAM_STDOUT;
      if (is_stdout ? flags_.only_stderr : flags_.only_stdout) continue;
      ASSIGN_OR_RETURN(const LogText log, ReadLog(tracker_, attempt, stream,
                                                  cursor.offsets[stream]));
      cursor.offsets[stream] = log.end;
      const char* name = is_stdout ? "stdout" : "stderr";
      if (log.missing_bytes > 0) {
        is_whole_ = false;
        entry[absl::StrCat(name, "_missing_bytes")] = log.missing_bytes;
        PrintWarning(absl::StrCat(log.missing_bytes, " bytes of the ", name,
                                  " of ", attempt.attempt_id(),
                                  " are missing: only its worker on ",
                                  attempt.host(), " had them"));
      } else if (!log.problem.empty()) {
        entry["problem"] = log.problem;
        ReportProblem(attempt, log.problem, cursor);
      }
      // A worker of release 0.1 cuts the output here, and still lets the task
      // succeed.
      if (is_stdout && log.end > kMaxStdoutBytes + int64_t{kLogEndBytes}) {
        is_whole_ = false;
        PrintWarning(absl::StrCat("the stdout of ", attempt.attempt_id(),
                                  " was cut at ", FormatSize(kMaxStdoutBytes)));
      }
      if (flags_.json) {
        entry[name] = log.text;
      } else if (!log.text.empty()) {
        PrintText(attempt, name, log.text);
      }
    }
    cursor.has_ended = attempt.finish_time_ms() > 0;
    if (flags_.json) json_.Add(ToText(entry));
    return absl::OkStatus();
  }

  absl::Status Finish() {
    if (flags_.json) json_.Finish();
    if (!flags_.json && !printed_ && !had_problem_) {
      PrintToStderr(
          absl::StrCat("nothing has been logged",
                       flags_.only_stdout
                           ? "; a job with an --output writes its stdout there"
                           : ""));
    }
    if (is_whole_ || !flags_.only_stdout) return absl::OkStatus();
    return absl::DataLossError(
        "the output is not whole; --output keeps it safe");
  }

 private:
  struct Cursor {
    std::array<int64_t, 2> offsets = {};  // By stream.
    bool has_ended = false;
    // The last one that was reported.
    std::string problem;
  };

  void ReportProblem(const v1::Attempt& attempt, const std::string& problem,
                     Cursor& cursor) {
    had_problem_ = true;
    // While it is followed, a later pass may still get the rest.
    if (!flags_.follow || attempt.finish_time_ms() > 0) is_whole_ = false;
    if (std::exchange(cursor.problem, problem) == problem) return;
    PrintWarning(absl::StrCat("cannot read the logs of ", attempt.attempt_id(),
                              ": ", problem));
  }

  void PrintText(const v1::Attempt& attempt, const char* name,
                 const std::string& log) {
    printed_ = true;
    const bool bare = flags_.only_stdout || flags_.only_stderr;
    if (const std::string source = attempt.attempt_id() + name;
        !bare && std::exchange(last_source_, source) != source) {
      PrintLine(absl::StrCat("==> ", attempt.attempt_id(), " ", name, " (",
                             ShortName(attempt.state()), " on ", attempt.host(),
                             ") <=="));
    }
    // Control characters are escaped, unless a single stream goes to a file or
    // a pipe.
    PrintBytes(bare && isatty(STDOUT_FILENO) == 0 ? log : PrintableText(log));
    if (!bare && !log.ends_with('\n')) PrintBytes("\n");
  }

  const LogsFlags& flags_;
  Connection& tracker_;
  JsonListPrinter json_{"logs"};
  std::map<std::string, Cursor> cursors_;
  std::string last_source_;
  bool printed_ = false;
  bool had_problem_ = false;
  bool is_whole_ = true;
};

}  // namespace

absl::Status ShowLogs(const LogsFlags& flags, Connection& tracker) {
  ASSIGN_OR_RETURN(const v1::ListTasksRequest request, SelectTasks(flags));
  LogPrinter printer(flags, tracker);
  ASSIGN_OR_RETURN(v1::JobStatus job, GetJob(tracker, flags.job_id));
  bool lacks_a_task = false;
  // With --follow, the last pass starts after the job has ended, so it misses
  // nothing.
  while (true) {
    const Time start = Now();
    bool is_over = true;
    lacks_a_task = false;
    const absl::Status printed = tracker.ForEachPage<v1::ListTasksResponse>(
        request, [&](const v1::ListTasksResponse& page) -> absl::Status {
          for (const v1::Task& task : page.tasks()) {
            is_over &= task.state() >= v1::TASK_STATE_SUCCEEDED;
            lacks_a_task |= task.state() != v1::TASK_STATE_SUCCEEDED;
            for (const v1::Attempt& attempt : task.attempts())
              RETURN_IF_ERROR(printer.Print(attempt));
          }
          return FlushStdout();
        });
    if (!flags.follow || !IsTransient(printed)) {
      RETURN_IF_ERROR(printed);
      if (!flags.follow || HasEnded(job) || (is_over && !flags.task.empty())) {
        break;
      }
    }
    // Poll less often if listing is slow, to limit the load on the tracker.
    job = GetJob(tracker, flags.job_id,
                 std::max(kFollowInterval, 5 * (Now() - start)))
              .value_or(job);
  }
  RETURN_IF_ERROR(printer.Finish());
  if (!flags.only_stdout || !lacks_a_task || ParseAttemptId(flags.task)) {
    return absl::OkStatus();
  }
  // A job can succeed with failed tasks, if its settings tolerate them.
  if (job.state() == v1::JOB_STATE_SUCCEEDED && flags.task.empty()) {
    if (job.maps().failed() + job.reduces().failed() > 0) {
      PrintWarning("this lacks the output of the tasks that were given up");
    }
    return absl::OkStatus();
  }
  if (!HasEnded(job) && !flags.follow) {
    PrintWarning("the job has not ended, so this is only its output so far");
    return absl::OkStatus();
  }
  return absl::DataLossError(
      "the output is not whole: not every task has succeeded");
}

}  // namespace jobtracker::cli
