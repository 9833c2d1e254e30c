#include "server/store/space/store_space.h"

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "base/clock.h"
#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "server/store/space/job_deletion.h"

namespace jobtracker {
namespace {

// A client that waits for a job must have time to see how it ended.
constexpr Duration kAlwaysKept = std::chrono::seconds(2);
// Smaller files are not worth the loss of `job retry`.
constexpr int64_t kFilesWorthDeleting = 64 << 10;

std::vector<JobUsage> EndedOldestFirst(const Ledger& ledger) {
  std::vector<JobUsage> jobs = ledger.List(JobUsage::State::kEnded);
  std::ranges::stable_sort(jobs, {}, &JobUsage::finish_time);
  return jobs;
}

// Each kind of deletion stops once the ended jobs are down to this total size.
struct Floors {
  // For deleting the files that a failed or killed job needs for a retry.
  int64_t retry_files = 0;
  int64_t whole_jobs = 0;
};

// Chooses what to delete of ended jobs, starting with what is missed least: the
// files of jobs that succeeded, those of jobs that could be retried, and then
// whole jobs.
class DeletionPlan {
 public:
  DeletionPlan(std::vector<JobUsage> oldest_first, Time now)
      : jobs_(std::move(oldest_first)), now_(now) {}

  // Adds to the plan until it frees `bytes` in all, and returns whether it
  // does. Takes only from `user`'s jobs, if given.
  bool Free(int64_t bytes, const std::optional<std::string>& user,
            const Floors& floors) {
    std::vector<JobUsage*> candidates;
    for (JobUsage& job : jobs_) {
      if (!user || job.user == *user) candidates.push_back(&job);
    }
    int64_t left = 0;
    for (const JobUsage* job : candidates) left += job->stored();
    for (const bool succeeded : {true, false}) {
      for (JobUsage* job : candidates) {
        if (freed_ >= bytes || (!succeeded && left <= floors.retry_files))
          break;
        if (job->succeeded() != succeeded ||
            job->task_file_bytes < kFilesWorthDeleting)
          continue;
        lose_files_.push_back(*job);
        left -= job->task_file_bytes;
        freed_ += std::exchange(job->task_file_bytes, 0);
      }
    }
    for (JobUsage* job : candidates) {
      if (freed_ >= bytes || left <= floors.whole_jobs) break;
      if (job->stored() == 0 || now_ - job->finish_time < kAlwaysKept) continue;
      go_whole_.push_back(*job);
      freed_ += job->stored();
      left -= job->stored();
      job->head_bytes = job->task_file_bytes = job->record_bytes = 0;
    }
    return freed_ >= bytes;
  }

  const std::vector<JobUsage>& lose_files() const { return lose_files_; }
  const std::vector<JobUsage>& go_whole() const { return go_whole_; }
  int64_t freed() const { return freed_; }

 private:
  // With the sizes that they would have once the plan is carried out.
  std::vector<JobUsage> jobs_;
  const Time now_;
  std::vector<JobUsage> lose_files_;
  std::vector<JobUsage> go_whole_;
  int64_t freed_ = 0;
};

}  // namespace

absl::Status StoreSpace::Reserve(const Request& request) {
  const auto try_reserve = [&] {
    return store_.ledger().Reserve(request.job, request.user, request.size,
                                   RoomForNewJobs());
  };
  if (!try_reserve().AnyPositive()) {
    // Something else may have filled the disk since the room was set aside.
    return IsNearlyFull(store_.Disk()) ? Refusal(request, {.on_disk = 1})
                                       : absl::OkStatus();
  }

  const MutexLock lock(deletion_mutex_);
  RETURN_IF_ERROR(DeleteIfIdle(store_.ledger().List(JobUsage::State::kNoHead)));
  // Other jobs can take the room that was made, and the disk can gain less
  // than the rows took.
  constexpr int kMostRounds = 8;
  for (int round = 0;; ++round) {
    const PerBound overrun = try_reserve();
    if (!overrun.AnyPositive()) return absl::OkStatus();
    if (round == kMostRounds) return Refusal(request, overrun);
    ASSIGN_OR_RETURN(
        const bool made,
        MakeRoom(request.user, overrun,
                 request.is_whole_size ? Need::kWholeJob : Need::kPartOfJob));
    if (!made) return Refusal(request, overrun);
  }
}

absl::Status StoreSpace::Discard(const JobId& job) {
  const JobUsage usage = store_.ledger().Find(job);
  if (usage.taken() == 0 || usage.state != JobUsage::State::kNoHead) {
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(DeleteJobs(store_, {&job, 1}));
  // Tidy tries again, and the job is gone either way.
  GiveRoomBack().IgnoreError();
  return absl::OkStatus();
}

absl::Status StoreSpace::Expire(const HistorySettings& settings, Time now) {
  const MutexLock lock(deletion_mutex_);
  const std::vector<JobUsage> ended = EndedOldestFirst(store_.ledger());
  size_t expired = 0;
  for (const JobUsage& job : ended) {
    const Duration age = now - job.finish_time;
    const bool too_many =
        std::cmp_greater(ended.size() - expired, settings.max_jobs);
    if (age < kAlwaysKept || (!too_many && age <= settings.max_age)) break;
    ++expired;
  }
  return DeleteIfIdle(std::span(ended).first(expired));
}

absl::Status StoreSpace::Tidy() {
  absl::Status status;
  {
    const MutexLock lock(deletion_mutex_);
    status = DeleteIfIdle(store_.ledger().List(JobUsage::State::kNoHead));
    status.Update(MakeRoomForRunningJobs());
  }
  status.Update(GiveRoomBack());
  return status;
}

// The last tenth of each limit is for running jobs to grow into.
PerBound StoreSpace::RoomForNewJobs() const {
  const Limits limits = store_.limits();
  const std::optional<StoreDisk> disk = store_.Disk();
  return {.of_user = limits.max_store_size_per_user / 10 * 9,
          .in_all = limits.max_store_size / 10 * 9,
          .on_disk = disk ? disk->free - DiskKeptFree(*disk) : INT64_MAX};
}

absl::StatusOr<bool> StoreSpace::MakeRoom(const std::string& user,
                                          const PerBound& overrun, Need need) {
  const Limits limits = store_.limits();
  const auto floors_of_limit = [need](int64_t limit) {
    return Floors{.whole_jobs = need == Need::kWholeJob ? 0 : limit / 2};
  };
  // If history takes under half of a full disk, something else has filled it.
  const int64_t half_disk = store_.Disk().value_or(StoreDisk()).size / 2;
  const Floors floors_of_disk = {
      .retry_files = need == Need::kRunningJobs ? half_disk : 0,
      .whole_jobs = half_disk};

  DeletionPlan plan(EndedOldestFirst(store_.ledger()), Now());
  bool is_enough = plan.Free(overrun.of_user, user,
                             floors_of_limit(limits.max_store_size_per_user));
  is_enough &= plan.Free(overrun.in_all, std::nullopt,
                         floors_of_limit(limits.max_store_size));
  is_enough &= plan.Free(overrun.on_disk, std::nullopt, floors_of_disk);
  // Running jobs gain from any room, but a new one needs all that it asks.
  if (plan.freed() == 0 || (!is_enough && need != Need::kRunningJobs))
    return false;
  LogInfo("making ", FormatSize(plan.freed()),
          " of room in the store: ", "deleting the files of ",
          Plural(std::ssize(plan.lose_files()), "ended job"), ", and ",
          Plural(std::ssize(plan.go_whole()), "whole job"));
  for (const JobUsage& job : plan.lose_files()) {
    ASSIGN_OR_RETURN(const auto job_lock, LockIfIdle(job));
    if (job_lock != nullptr) RETURN_IF_ERROR(DeleteTaskFiles(store_, job.id));
  }
  RETURN_IF_ERROR(DeleteIfIdle(plan.go_whole()));
  return true;
}

absl::Status StoreSpace::MakeRoomForRunningJobs() {
  std::set<std::string> users;
  for (const JobUsage& job :
       store_.ledger().List(JobUsage::State::kUnfinished)) {
    users.insert(job.user);
  }
  for (const std::string& user : users) {
    const PerBound overrun = store_.ledger().Overrun(user, 0, RoomForNewJobs());
    if (!overrun.AnyPositive()) continue;
    RETURN_IF_ERROR(MakeRoom(user, overrun, Need::kRunningJobs).status());
  }
  return absl::OkStatus();
}

absl::Status StoreSpace::Refusal(const Request& request,
                                 const PerBound& overrun) const {
  const std::string no_room = absl::StrCat(
      "the tracker's store has no room for this job of ",
      request.is_whole_size ? "" : "at least ", FormatSize(request.size), ": ");
  const auto over_limit = [&no_room](const std::string& whose,
                                     const char* setting, int64_t limit) {
    return OverLimit(absl::StrCat(no_room, whose, " jobs would be"), setting,
                     FormatSize(limit) + ", less a tenth for running jobs");
  };
  const Limits limits = store_.limits();
  if (overrun.of_user > 0) {
    return over_limit(request.user + "'s", "max_store_size_per_user",
                      limits.max_store_size_per_user);
  }
  if (overrun.in_all > 0) {
    return over_limit("all", "max_store_size", limits.max_store_size);
  }
  const StoreDisk disk = store_.Disk().value_or(StoreDisk());
  return absl::ResourceExhaustedError(absl::StrCat(
      no_room, "its disk is too full, with ", FormatSize(disk.free),
      " free and ", FormatSize(DiskKeptFree(disk)),
      " to be kept for running jobs; free some space there, or ship less"));
}

absl::StatusOr<std::unique_ptr<Ledger::JobLock>> StoreSpace::LockIfIdle(
    const JobUsage& job) {
  std::unique_ptr<Ledger::JobLock> job_lock =
      store_.ledger().TryLockJob(job.id);
  if (job_lock == nullptr) return nullptr;
  // A job leaves the scheduler only once all of it is stored, so from here on
  // the ledger is right about it.
  ASSIGN_OR_RETURN(const bool is_active, is_active_(job.id));
  const JobUsage now = store_.ledger().Find(job.id);
  if (is_active || now.state != job.state ||
      now.finish_time != job.finish_time) {
    return nullptr;
  }
  return job_lock;
}

absl::Status StoreSpace::DeleteIfIdle(std::span<const JobUsage> jobs) {
  // A retry waits while its job is locked, so only a few are locked at a time.
  constexpr size_t kJobsAtOnce = 32;
  while (!jobs.empty()) {
    const size_t count = std::min(jobs.size(), kJobsAtOnce);
    std::vector<std::unique_ptr<Ledger::JobLock>> job_locks;
    std::vector<JobId> locked;
    for (const JobUsage& job : jobs.first(count)) {
      ASSIGN_OR_RETURN(job_locks.emplace_back(), LockIfIdle(job));
      if (job_locks.back() != nullptr) locked.push_back(job.id);
    }
    RETURN_IF_ERROR(DeleteJobs(store_, locked));
    std::ranges::for_each(locked, on_deleted_);
    jobs = jobs.subspan(count);
  }
  return absl::OkStatus();
}

absl::Status StoreSpace::GiveRoomBack() {
  while (true) {
    ASSIGN_OR_RETURN(const bool has_more, store_.Shrink());
    if (!has_more) return absl::OkStatus();
  }
}

}  // namespace jobtracker
