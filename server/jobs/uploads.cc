#include "server/jobs/uploads.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/clock.h"
#include "base/status.h"

namespace jobtracker {
namespace {

// Each may hold a job.splitmetainfo in memory.
constexpr size_t kMaxUploadsAtOnce = 32;
constexpr int kMaxUploadsOfOneUser = 8;
// An upload that is silent this long is cancelled if another needs its place
// under those limits, or its room in the store.
constexpr Duration kStalled = std::chrono::seconds(10);

}  // namespace

absl::Status Uploads::Run(
    const JobId& id, const std::string& user, const Upload& upload,
    absl::FunctionRef<absl::Status(const Upload&)> receive) {
  ASSIGN_OR_RETURN(Entry * entry, Begin(id, user, upload));
  absl::Status status = receive({[&](Upload::Part& part) {
    entry->silent_since = Now();
    absl::StatusOr<bool> more = upload.read(part);
    entry->silent_since = kNever;
    return more;
  }});
  const MutexLock lock(mutex_);
  under_way_.erase(id);
  // With the room of stalled uploads, the caller's next try may succeed.
  if (absl::IsResourceExhausted(status) && CancelStalled()) {
    return absl::UnavailableError(status.message());
  }
  return status;
}

absl::StatusOr<Uploads::Entry*> Uploads::Begin(const JobId& id,
                                               const std::string& user,
                                               const Upload& upload) {
  const MutexLock lock(mutex_);
  const auto of_user = std::ranges::count(
      under_way_, user, [](const auto& entry) { return entry.second.user; });
  if (under_way_.size() < kMaxUploadsAtOnce && of_user < kMaxUploadsOfOneUser &&
      !under_way_.contains(id)) {
    Entry& entry = under_way_[id];
    entry.user = user;
    entry.upload = &upload;
    return &entry;
  }
  CancelStalled();
  if (under_way_.contains(id))
    return absl::UnavailableError("the job is still being submitted");
  return absl::UnavailableError(absl::StrCat(
      "at the limit of ", kMaxUploadsAtOnce, " submissions at once, or of ",
      kMaxUploadsOfOneUser, " by one user"));
}

bool Uploads::CancelStalled() {
  bool found = false;
  for (const auto& [id, entry] : under_way_) {
    if (entry.silent_since.load() >= Now() - kStalled) continue;
    entry.upload->cancel();
    found = true;
  }
  return found;
}

}  // namespace jobtracker
