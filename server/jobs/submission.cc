#include "server/jobs/submission.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <optional>
#include <set>
#include <utility>

#include "base/log.h"
#include "base/secrets.h"
#include "base/status.h"
#include "base/text.h"
#include "server/jobs/file_receiver.h"
#include "server/store/job_spec.h"
#include "server/store/low_priority.h"
#include "server/store/records.h"
#include "server/store/recovery.h"
#include "splitmeta/input_split.h"
#include "splitmeta/job_files.h"

namespace jobtracker {
namespace {

absl::StatusOr<std::unique_ptr<JobInProgress>> ReceiveJob(
    TrackerLoop& loop, const Limits& limits, const JobId& id,
    const v1::SubmitJobRequest& first, const Upload& upload) {
  v1::JobSpec spec = first.spec();
  spec.set_uuid(RandomUuid());
  spec.clear_warnings();
  // This keeps the job from older workers, which would drop them.
  if (first.secrets().ByteSizeLong() > 0) {
    spec.mutable_requirements()->set_has_secrets(true);
  }
  std::set<std::string> names = {std::string(kMetaInfoFileName),
                                 std::string(kSplitFileName)};
  for (const v1::ShippedFile& file : spec.files()) {
    names.insert(absl::StrCat(kShippedFilePrefix, file.name()));
  }

  RETURN_IF_ERROR(loop.CheckQuota(spec.user(), /*tasks=*/0, limits));
  FileReceiver files(loop, limits, id, spec);
  RETURN_IF_ERROR(
      files.Admit(first.split_metainfo_size(), first.job_files_size(),
                  /*is_whole_size=*/first.split_metainfo_size() > 0));
  ASSIGN_OR_RETURN(const std::string meta_info,
                   files.Receive(upload, std::move(names)));
  ASSIGN_OR_RETURN(std::unique_ptr<JobInProgress> job,
                   AtLowPriority(meta_info.size(), [&] {
                     return BuildJob(id, spec, meta_info,
                                     PastOfNewJob(spec, loop.epoch(), Now()));
                   }));
  if (spec.has_deferred_input() && job->maps().size() > 0) {
    return Invalid("a job with deferred input cannot come with splits");
  }
  RETURN_IF_ERROR(loop.CheckQuota(spec.user(), job->size(), limits));
  spec.set_map_count(job->maps().size());
  RETURN_IF_ERROR(files.Finish(spec, job->size()));
  RETURN_IF_ERROR(NoteStoredPredecessors(loop.store(), *job));
  return job;
}

// The name of a file that only one of them has, or with other content.
std::optional<std::string> FindDifferentFile(
    const google::protobuf::RepeatedPtrField<v1::ShippedFile>& one,
    const google::protobuf::RepeatedPtrField<v1::ShippedFile>& other) {
  using Digests = std::set<std::pair<std::string, std::string>>;
  const auto digests = [](const auto& files) {
    Digests by_name;
    for (const v1::ShippedFile& file : files) {
      if (!file.digest().empty()) by_name.emplace(file.name(), file.digest());
    }
    return by_name;
  };
  Digests different;
  std::ranges::set_symmetric_difference(
      digests(one), digests(other), std::inserter(different, different.end()));
  if (different.empty()) return std::nullopt;
  return different.begin()->first;
}

absl::Status CheckIsSameJob(Store& store, const JobId& id,
                            const records::JobRecord& record,
                            const v1::GetJobByKeyRequest& request) {
  const auto refuse = [&](absl::string_view difference) {
    return absl::AlreadyExistsError(
        absl::StrCat("the key '", request.key(), "' is that of ", ToString(id),
                     ", a different job: ", difference));
  };
  std::optional<std::string> different;
  for (const FileRevisions& revisions :
       {FileRevisions(), records::FilesOf(record)}) {
    ASSIGN_OR_RETURN(const v1::JobSpec spec, LoadJobSpec(store, id, revisions));
    if (spec.request_digest() != request.request_digest()) {
      return refuse("it has other flags or paths; choose another key");
    }
    different = FindDifferentFile(spec.files(), request.files());
    if (!different) return absl::OkStatus();
  }
  const auto state = static_cast<JobState>(record.summary().state());
  return refuse(
      absl::StrCat("its shipped files differ in '", different.value_or(""),
                   "'; choose another key",
                   state == JobState::kFailed || state == JobState::kKilled
                       ? ", or mend that job with `jobtracker job retry --file`"
                       : ""));
}

}  // namespace

absl::Status CheckJobSecrets(const v1::JobSecrets& secrets) {
  constexpr int kMaxTokens = 100;
  constexpr size_t kMaxSecretBytes = 256 << 10;
  if (secrets.tokens_size() <= kMaxTokens &&
      secrets.ByteSizeLong() <= kMaxSecretBytes) {
    return absl::OkStatus();
  }
  return Invalid("the job's secrets are over the limit of ", kMaxTokens,
                 " tokens, or of ", FormatSize(kMaxSecretBytes));
}

absl::Status AcceptJob(TrackerLoop& loop, const Limits& limits, const JobId& id,
                       const v1::SubmitJobRequest& first,
                       const Upload& upload) {
  RETURN_IF_ERROR(CheckJobSpec(first.spec()));
  RETURN_IF_ERROR(CheckJobSecrets(first.secrets()));
  // Nothing else deletes this job's files from here on.
  const auto job_lock = loop.store().ledger().LockJob(id);

  ASSIGN_OR_RETURN(const bool is_active, loop.IsActive(id));
  if (is_active) {
    // An earlier call added it, but it may not be stored yet.
    return loop.Await<Done>(std::mem_fn(&Tracker::AwaitStored)).status();
  }
  ASSIGN_OR_RETURN(const auto head, loop.store().Get(records::HeadKey(id)));
  if (head) return absl::OkStatus();
  // An earlier try may have left some of its files.
  RETURN_IF_ERROR(loop.space().Discard(id));

  auto job = ReceiveJob(loop, limits, id, first, upload);
  if (!job.ok()) {
    loop.space().Discard(id).IgnoreError();
    return job.status();
  }
  const std::string size = (*job)->AwaitsPlan()
                               ? "its input yet to be planned"
                               : Plural((*job)->maps().size(), "map");
  const absl::Status added =
      loop.AddJob(*std::move(job), first.secrets(), limits);
  if (added.ok()) LogInfo(ToString(id), " accepted with ", size);
  // After kUnavailable the job may yet be stored, and then needs its files.
  if (!added.ok() && !absl::IsUnavailable(added)) {
    loop.space().Discard(id).IgnoreError();
  }
  return added;
}

absl::StatusOr<JobId> FindJobByKey(TrackerLoop& loop, const std::string& user,
                                   const v1::GetJobByKeyRequest& request) {
  const absl::Status unknown = absl::NotFoundError(
      absl::StrCat(user, " has no job with the key '", request.key(), "'"));
  ASSIGN_OR_RETURN(
      const JobId id,
      loop.Ask<JobId>([&](Tracker& tracker) -> absl::StatusOr<JobId> {
        const auto found = tracker.keys().Find(user, request.key());
        if (!found) return unknown;
        return *found;
      }));
  // Another call may have added the job only just now.
  RETURN_IF_ERROR(
      loop.Await<Done>(std::mem_fn(&Tracker::AwaitStored)).status());
  ASSIGN_OR_RETURN(const auto record, records::Get<records::JobRecord>(
                                          loop.store(), records::HeadKey(id)));
  if (!record) {
    // It is being deleted, so its key is free.
    loop.Post([id](Tracker& tracker) { tracker.keys().Remove(id); });
    return unknown;
  }
  RETURN_IF_ERROR(CheckIsSameJob(loop.store(), id, *record, request));
  return id;
}

}  // namespace jobtracker
