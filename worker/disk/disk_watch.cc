#include "worker/disk/disk_watch.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/text.h"

namespace jobtracker {
namespace {

// A full check writes to the disk. Free space is polled more often, to catch a
// task that fills the disk and then cleans up.
constexpr Duration kFullCheckInterval = std::chrono::seconds(1);
constexpr Duration kFreeSpaceInterval = std::chrono::milliseconds(100);
// The worker takes tasks again once it has seen no problem for this long.
constexpr Duration kTimeToRecover = std::chrono::milliseconds(900);

}  // namespace

DiskWatch::DiskWatch(WorkDirectory& directory, MapOutputStore& map_outputs,
                     Listener listener)
    : directory_(directory),
      map_outputs_(map_outputs),
      listener_(std::move(listener)) {
  const MutexLock lock(mutex_);
  Check();
  thread_ = std::thread([this] { WatchUntilStopped(); });
}

DiskWatch::~DiskWatch() {
  stop_.Raise();
  thread_.join();
}

void DiskWatch::Begin(const AttemptId& id, Attempt attempt) {
  const DiskSpace free =
      DiskRoom::Of(directory_.home()).value_or(DiskRoom()).free;
  const MutexLock lock(mutex_);
  Watched& watched = attempts_[id] = {std::move(attempt)};
  // It was launched before the tracker had heard of the problem.
  if (!problem_.text.empty()) {
    watched.verdict = {Verdict::kWorkersFault, problem_.text};
  }
  DiskSpace& room = room_of_job_[id.task.job];
  room = {std::max(room.bytes, free.bytes), std::max(room.files, free.files)};
}

bool DiskWatch::HasLostFiles(const AttemptId& id) {
  const MutexLock lock(mutex_);
  return !RestoreDirectory().ok() || attempts_.at(id).has_lost_files;
}

DiskWatch::Verdict DiskWatch::End(const AttemptId& id, bool has_failed) {
  const MutexLock lock(mutex_);
  const auto found = attempts_.find(id);
  if (found == attempts_.end()) return {};
  found->second.attempt.stop = nullptr;
  if (has_failed) Check();
  return std::move(attempts_.extract(found).mapped().verdict);
}

void DiskWatch::WatchUntilStopped() {
  for (Time checked = Now(); !stop_.WaitFor(kFreeSpaceInterval);) {
    const std::optional<DiskRoom> room = DiskRoom::Of(directory_.home());
    const bool looks_bad = room && room->Shortage();
    const MutexLock lock(mutex_);
    if (Now() - checked < kFullCheckInterval &&
        !(looks_bad && problem_.text.empty())) {
      continue;
    }
    Check();
    ForgetJobsThatAreGone();
    checked = Now();
  }
}

void DiskWatch::Check() {
  std::optional<JobId> culprit;
  const Problem problem = Examine(culprit);
  if (!problem.text.empty()) {
    problem_seen_ = Now();
    // If a running attempt fails from now on, this problem may be the cause.
    for (auto& [id, watched] : attempts_) {
      if (watched.verdict.kind == Verdict::kFilledTheDisk) continue;
      watched.verdict = {
          id.task.job == culprit ? Verdict::kNothing : Verdict::kWorkersFault,
          problem.text};
    }
  } else if (Now() - problem_seen_ < kTimeToRecover) {
    return;
  }
  if (std::exchange(problem_, problem) != problem) {
    listener_.on_problem(problem);
  }
}

absl::Status DiskWatch::RestoreDirectory() {
  ASSIGN_OR_RETURN(const WorkDirectory::Loss loss, directory_.Restore());
  if (loss == WorkDirectory::Loss::kNothing) return absl::OkStatus();
  listener_.on_loss(loss);
  for (auto& [id, watched] : attempts_) {
    watched.verdict = {
        Verdict::kWorkersFault,
        absl::StrCat("the work directory ", directory_.home(), " lost files")};
    watched.has_lost_files |= loss == WorkDirectory::Loss::kTasksFiles;
  }
  return absl::OkStatus();
}

DiskWatch::Problem DiskWatch::Examine(std::optional<JobId>& culprit) {
  const std::string subject = "the work directory " + directory_.home();
  if (const absl::Status restored = RestoreDirectory(); !restored.ok()) {
    return {absl::StrCat(
        subject, " is gone, and cannot be made again: ", restored.message())};
  }

  const std::optional<DiskRoom> room = DiskRoom::Of(directory_.home());
  if (const auto scarce = room ? room->Shortage() : std::nullopt) {
    const std::string problem = absl::StrCat(
        subject, " is full: ",
        scarce == DiskUnit::kBytes
            ? absl::StrCat("less than ", FormatSize(room->reserve.bytes),
                           " is free")
            : "its disk has no room for more files");
    culprit = StopCulprit(*room, *scarce, problem);
    return {.text = problem, .can_end_jobs = directory_.TryWriting().ok()};
  }
  const absl::Status written = directory_.TryWriting();
  if (written.ok()) return {};
  return {absl::StrCat(subject, " cannot be written: ", written.message())};
}

// The culprit is the job that holds the most, provided that the worker's jobs
// hold over half of what was free when that job's attempts began. Otherwise
// something else has filled the disk.
std::optional<JobId> DiskWatch::StopCulprit(const DiskRoom& room,
                                            DiskUnit scarce,
                                            const std::string& problem) {
  if (attempts_.empty()) return std::nullopt;
  std::map<JobId, int64_t> of_job;
  std::map<AttemptId, int64_t> of_attempt;
  std::set<std::string> seen;
  int64_t of_all = 0;
  const auto count = [&](const JobId& job, const std::string& path) {
    const int64_t used =
        seen.insert(path).second ? AmountOf(scarce, MeasureTree(path)) : 0;
    of_job[job] += used;
    of_all += used;
    return used;
  };
  for (const auto& [job, path] : map_outputs_.directories()) count(job, path);
  for (const auto& [id, watched] : attempts_) {
    count(id.task.job, watched.attempt.job_directory);
    for (const std::string& path : watched.attempt.paths) {
      of_attempt[id] += count(id.task.job, path);
    }
  }
  const auto amount = [](const auto& entry) { return entry.second; };
  const JobId job = std::ranges::max_element(of_job, {}, amount)->first;
  const int64_t room_found = std::max(AmountOf(scarce, room_of_job_[job]),
                                      AmountOf(scarce, room.reserve));
  if (of_all <= room_found / 2) return std::nullopt;

  std::erase_if(of_attempt, [&job](const auto& entry) {
    return entry.first.task.job != job || !IsMapOrReduce(entry.first.task.type);
  });
  if (of_attempt.empty()) return job;
  Watched& largest =
      attempts_.at(std::ranges::max_element(of_attempt, {}, amount)->first);
  largest.verdict = {
      Verdict::kFilledTheDisk,
      absl::StrCat(problem, ", and this job holds ",
                   scarce == DiskUnit::kBytes ? FormatSize(of_job[job])
                                              : Plural(of_job[job], "file"),
                   " there")};
  if (largest.attempt.stop) largest.attempt.stop();
  return job;
}

void DiskWatch::ForgetJobsThatAreGone() {
  std::set<JobId> present;
  for (const JobId& job : map_outputs_.jobs()) present.insert(job);
  for (const auto& [id, watched] : attempts_) present.insert(id.task.job);
  std::erase_if(room_of_job_, [&present](const auto& entry) {
    return !present.contains(entry.first);
  });
}

}  // namespace jobtracker
