#include "server/store/space/ledger.h"

namespace jobtracker {

std::unique_ptr<Ledger::JobLock> Ledger::LockJob(const JobId& job) {
  const MutexLock lock(mutex_);
  while (!locked_.insert(job).second) released_.wait(mutex_);
  return std::unique_ptr<JobLock>(new JobLock(*this, job));
}

std::unique_ptr<Ledger::JobLock> Ledger::TryLockJob(const JobId& job) {
  const MutexLock lock(mutex_);
  if (!locked_.insert(job).second) return nullptr;
  return std::unique_ptr<JobLock>(new JobLock(*this, job));
}

JobUsage Ledger::Find(const JobId& job) const {
  const MutexLock lock(mutex_);
  const auto found = jobs_.find(job);
  return found == jobs_.end() ? JobUsage{.id = job} : found->second;
}

std::vector<JobUsage> Ledger::List(JobUsage::State state) const {
  const MutexLock lock(mutex_);
  std::vector<JobUsage> found;
  for (const auto& [id, job] : jobs_) {
    if (job.state == state && !locked_.contains(id)) found.push_back(job);
  }
  return found;
}

Ledger::Totals Ledger::Total() const {
  const MutexLock lock(mutex_);
  return stored_;
}

void Ledger::ForEach(const JobRange& range,
                     absl::FunctionRef<bool(const JobUsage&)> visit) const {
  const MutexLock lock(mutex_);
  index_.ForEach(range, [&](const JobId& id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(
                            mutex_) { return visit(jobs_.at(id)); });
}

std::vector<JobId> Ledger::LastEnded(const std::string& user,
                                     size_t most) const {
  const MutexLock lock(mutex_);
  return index_.LastEnded(user, most);
}

void Ledger::Update(const JobId& job,
                    absl::FunctionRef<void(JobUsage&)> change) {
  const MutexLock lock(mutex_);
  UpdateLocked(job, change);
}

void Ledger::Forget(const JobId& job) {
  const MutexLock lock(mutex_);
  if (const auto node = jobs_.extract(job)) Count(node.mapped(), -1);
}

PerBound Ledger::Overrun(const std::string& user, int64_t more,
                         const PerBound& room) const {
  const MutexLock lock(mutex_);
  return OverrunLocked(user, more, room);
}

PerBound Ledger::Reserve(const JobId& job, const std::string& user,
                         int64_t size, const PerBound& room) {
  const MutexLock lock(mutex_);
  const auto found = jobs_.find(job);
  const int64_t more =
      size - (found == jobs_.end() ? 0 : found->second.taken());
  if (more <= 0) return {};
  const PerBound overrun = OverrunLocked(user, more, room);
  if (overrun.AnyPositive()) return overrun;
  UpdateLocked(job, [&](JobUsage& usage) {
    usage.user = user;
    usage.reserved_bytes += more;
  });
  return {};
}

void Ledger::Release(const JobId& job) {
  const MutexLock lock(mutex_);
  locked_.erase(job);
  released_.notify_all();
}

void Ledger::UpdateLocked(const JobId& job,
                          absl::FunctionRef<void(JobUsage&)> change) {
  JobUsage& usage = jobs_[job];
  usage.id = job;
  Count(usage, -1);
  change(usage);
  Count(usage, 1);
}

PerBound Ledger::OverrunLocked(const std::string& user, int64_t more,
                               const PerBound& room) const {
  const auto found = taken_by_user_.find(user);
  const int64_t of_user = found == taken_by_user_.end() ? 0 : found->second;
  const int64_t in_all =
      stored_.ended_bytes + stored_.unfinished_bytes + reserved_;
  return {.of_user = of_user + more - room.of_user,
          .in_all = in_all + more - room.in_all,
          .on_disk = reserved_ + more - room.on_disk};
}

void Ledger::Count(const JobUsage& job, int sign) {
  int64_t& stored = job.state == JobUsage::State::kEnded
                        ? stored_.ended_bytes
                        : stored_.unfinished_bytes;
  stored += sign * job.stored();
  reserved_ += sign * job.reserved_bytes;
  int64_t& of_user = taken_by_user_[job.user];
  of_user += sign * job.taken();
  if (of_user == 0) taken_by_user_.erase(job.user);

  if (job.state == JobUsage::State::kNoHead) return;
  std::optional<Time> finish;
  if (job.state == JobUsage::State::kEnded) finish = job.finish_time;
  sign > 0 ? index_.Add(job.id, job.user, finish)
           : index_.Remove(job.id, job.user, finish);
}

}  // namespace jobtracker
