#include "tests/simulation/faults/output_checks.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"

namespace jobtracker::faults {
namespace {

using Output = ModelJob::Output;

constexpr const char* kPartitionMark = "partition ";

bool IsHiddenPath(const std::string& path) {
  return path != "_SUCCESS" && (absl::StrContains("/" + path, "/_") ||
                                absl::StrContains("/" + path, "/."));
}

std::string Show(const std::map<std::string, std::string>& files) {
  return absl::StrJoin(files, " ", absl::PairFormatter(":"));
}

}  // namespace

void OutputChecker::Check(const JobInProgress& stored) {
  if (job_.output == Output::kNone) return;
  const bool has_succeeded = stored.lifecycle().state == JobState::kSucceeded;
  if (rivals_files_) {
    world_.Require(
        !has_succeeded && output_.FilesUnder(job_.directory) == *rivals_files_,
        "output: a job takes another tracker's output for its own");
    return;
  }
  const Files found = VisibleFiles();
  if (job_.overwrites()) {
    CheckOverwrite(stored, found);
    return;
  }
  const bool is_marked =
      found.contains("_SUCCESS") || !job_.table.partitions.empty();
  if (has_succeeded || is_marked) CheckIsWhole(stored, found);
  if (!stored.ended()) return;

  const int run = stored.lifecycle().run;
  is_in_doubt_ |=
      stored.FindStage(StageKind::kAbort)->Count(TaskState::kFailed) > 0;
  if (is_in_doubt_ && !has_succeeded) return;
  world_.Require(has_succeeded || !is_marked, "output: ", job_.directory,
                 " is committed, and its job has not succeeded");
  if (!has_succeeded) CheckEnd(stored, found);
  const Files& before = at_end_of_run_.try_emplace(run, found).first->second;
  world_.Require(found == before, "output: ", job_.directory,
                 " changes after its job has ended, from ", Show(before),
                 " to ", Show(found));
}

void OutputChecker::CheckNothingIsLeftOver() {
  if (job_.output == Output::kNone) return;
  for (const std::string& path : output_.PathsUnder(ParentOf(job_.directory)))
    world_.Require(!IsHiddenPath(path) || path.ends_with("/_SUCCESS"),
                   "output: ", path, " is left over");
}

OutputChecker::Files OutputChecker::VisibleFiles() {
  Files files = output_.FilesUnder(job_.directory);
  std::erase_if(files,
                [](const auto& file) { return IsHiddenPath(file.first); });
  for (const auto& [name, partition] : job_.table.partitions)
    files[kPartitionMark + name];
  return files;
}

OutputChecker::Files OutputChecker::WinnersFiles(
    const JobInProgress& stored) const {
  Files files;
  for (const Stage& stage : stored.stages()) {
    if (IsStep(stage.kind())) continue;
    for (const TaskInProgress& task : stage.tasks()) {
      // A map's files stay committed when its output for the reduces is lost.
      const Attempt* winner = task.FindAttempt([](const Attempt& attempt) {
        return attempt.granted && attempt.state == AttemptState::kSucceeded;
      });
      if (winner == nullptr) continue;
      for (const auto& file : job_.FilesOf(winner->id)) {
        world_.Require(files.insert(file).second ||
                           stored.lifecycle().state != JobState::kSucceeded,
                       "output: two tasks have committed ", file.first);
      }
    }
  }
  return files;
}

void OutputChecker::CheckIsWhole(const JobInProgress& stored, Files found) {
  Files expected = WinnersFiles(stored);
  if (job_.output != Output::kTable) expected["_SUCCESS"];
  const v1::TableOutput& table = job_.spec.command().output_table();
  if (!table.static_values().empty())
    expected[absl::StrCat(kPartitionMark, "p=0")];
  if (!table.partition_keys().empty()) {
    for (const auto& [path, content] : WinnersFiles(stored))
      expected[kPartitionMark + path.substr(0, path.rfind('/'))];
  }
  // Hadoop has no way to undo a task's commit, and takes the task as it is.
  if (job_.output == Output::kHadoop) {
    const auto is_of_failed_task = [&stored](const auto& file) {
      const std::optional<AttemptId> id = ParseAttemptId(file.second);
      return id && stored.FindTask(id->task)->state == TaskState::kFailed;
    };
    std::erase_if(found, is_of_failed_task);
    std::erase_if(expected, is_of_failed_task);
  }
  world_.Require(found == expected, "output: ", job_.directory, " has ",
                 Show(found), ", and should have ", Show(expected));
}

void OutputChecker::CheckOverwrite(const JobInProgress& stored,
                                   const Files& found) {
  is_in_doubt_ |=
      stored.FindStage(StageKind::kAbort)->Count(TaskState::kFailed) > 0;
  if (stored.lifecycle().state == JobState::kSucceeded) {
    CheckIsWhole(stored, found);
    return;
  }
  if (stored.ended() && !is_in_doubt_) {
    world_.Require(found == old_files_, "output: an overwrite has failed, and ",
                   job_.directory, " has ", Show(found));
  } else if (found.empty() && !old_files_.empty()) {
    // Between two renames, the old output is in the commit's fence.
    const auto is_kept = [](const std::string& path) {
      return path.ends_with("/replaced/_SUCCESS");
    };
    world_.Require(
        !output_.can_exchange() &&
            std::ranges::any_of(output_.PathsUnder(ParentOf(job_.directory)),
                                is_kept),
        "output: ", job_.directory, " is gone before its successor is there");
  } else if (found != old_files_) {
    CheckIsWhole(stored, found);
  }
}

// For a job that has been aborted.
void OutputChecker::CheckEnd(const JobInProgress& stored, const Files& found) {
  // Hadoop's abort does not undo a commit that broke off.
  if (job_.output == Output::kHadoop && job_.commits_begun > 0) return;
  Files expected;
  if (job_.output == Output::kDirectory) {
    expected = WinnersFiles(stored);
    world_.Require(output_.PathsUnder(job_.directory + "/_temporary").empty(),
                   "output: an abort has succeeded, and has left ",
                   job_.directory, "/_temporary");
  }
  Files others = found;
  // Which task's file that is may not be known.
  others.erase("same");
  expected.erase("same");
  world_.Require(others == expected, "output: after an abort, ", job_.directory,
                 " has ", Show(others), ", and should have ", Show(expected));
}

}  // namespace jobtracker::faults
