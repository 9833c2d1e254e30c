#include "server/core/launch_finisher.h"

#include <optional>
#include <utility>

#include "splitmeta/input_split.h"
#include "splitmeta/job_files.h"

namespace jobtracker {

void LaunchFinisher::Finish(SessionId session, const JobId& job,
                            v1::Launch& launch) const {
  launch.set_ticket(tickets_.ForAttempt(session, launch.attempt_id()));
  // The same in each revision, since map output can outlast a retry.
  launch.set_shuffle_key(tickets_.ShuffleKey(
      JobFileUri(job, /*revision=*/0, kJobFileName), launch.job_uuid()));
  if (const v1::JobSecrets* secrets = secrets_.Find(job)) {
    *launch.mutable_secrets() = *secrets;
  }
  if (launch.kind() == v1::Launch::KIND_MAP) AddSplitRecord(job, launch);
}

// Only from memory, since the event loop must not wait for the store. The first
// worker to read a record brings its neighbours into the cache with it.
void LaunchFinisher::AddSplitRecord(const JobId& job,
                                    v1::Launch& launch) const {
  if (launch.split_size() > kMaxRecordBytes) return;
  const bool runs_to_end_of_file = launch.split_size() == 0;
  std::optional<FilePiece> record = job_files_.ReadIfCached(
      job, kSplitFileName, launch.split_index().start_offset(),
      runs_to_end_of_file ? kMaxRecordBytes : launch.split_size());
  if (record && (record->end_of_file || !runs_to_end_of_file)) {
    launch.set_split_record(std::move(record->data));
  }
}

}  // namespace jobtracker
