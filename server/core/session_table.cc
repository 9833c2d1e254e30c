#include "server/core/session_table.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace jobtracker {

void SessionTable::Update(const Worker& worker) {
  const MutexLock lock(mutex_);
  const auto [position, is_new] = sessions_.try_emplace(worker.session());
  Entry& entry = position->second;
  if (is_new) entry.credential = worker.info().credential;
  entry.has_reported = worker.sequence() > 0;
  entry.jobs.clear();
  for (const HeldAttempt& held : worker.attempts()) {
    entry.jobs.push_back(held.id.task.job);
  }
}

void SessionTable::Remove(SessionId session) {
  const MutexLock lock(mutex_);
  sessions_.erase(session);
}

absl::Status SessionTable::CheckHolds(SessionId session,
                                      const std::string& credential,
                                      const JobId& job) const {
  const MutexLock lock(mutex_);
  const auto found = sessions_.find(session);
  if (found == sessions_.end() || found->second.credential != credential) {
    return SessionIsOver();
  }
  const Entry& entry = found->second;
  if (std::ranges::find(entry.jobs, job) != entry.jobs.end()) {
    return absl::OkStatus();
  }
  if (!entry.has_reported) {
    return absl::UnavailableError(
        "this tracker has not yet heard what the worker runs");
  }
  return absl::PermissionDeniedError(
      absl::StrCat("this worker runs nothing of ", ToString(job)));
}

}  // namespace jobtracker
