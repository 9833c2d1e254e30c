#include "server/jobs/job_queries.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "server/convert/job_views.h"
#include "server/store/records.h"

namespace jobtracker {
namespace {

using LogTail = records::LogTailsRecord::Tail;

// What `tail` has from `offset` on.
v1::LogChunk From(int64_t offset, const LogTail& tail) {
  const int64_t skipped =
      std::clamp<int64_t>(offset - tail.offset(), 0, std::ssize(tail.data()));
  v1::LogChunk chunk;
  chunk.set_offset(std::max(offset, tail.offset()));
  chunk.set_data(tail.data().substr(skipped));
  return chunk;
}

}  // namespace

absl::StatusOr<JobId> ReadJobId(const std::string& text) {
  if (const std::optional<JobId> id = ParseJobId(text)) return *id;
  return absl::NotFoundError(absl::StrCat(
      "there is no job '", text, "'; IDs look like job_202601311200_0001"));
}

template <typename T, typename View>
absl::StatusOr<std::optional<T>> JobQueries::IfLive(const JobId& id,
                                                    View view) {
  return loop_.Ask<std::optional<T>>(
      [&](Tracker& tracker) -> absl::StatusOr<std::optional<T>> {
        const JobInProgress* job = tracker.cluster().FindJob(id);
        if (job == nullptr) return std::nullopt;
        return view(tracker.cluster(), *job);
      });
}

template <typename T, typename View>
absl::StatusOr<T> JobQueries::Inspect(const JobId& id, View view) {
  ASSIGN_OR_RETURN(
      std::optional<T> live,
      IfLive<T>(id, [&view](const Cluster&, const JobInProgress& job) {
        return view(job, /*is_stored=*/false);
      }));
  if (live) return *std::move(live);
  ASSIGN_OR_RETURN(const auto job, history_.Load(id));
  return view(*job, /*is_stored=*/true);
}

// Users see nothing of others' jobs, since even a job's status can quote its
// command and its logs.
bool JobQueries::MaySeeJobsOf(const std::string& user) const {
  return caller_.role() == v1::ROLE_ADMIN || user == caller_.name();
}

absl::StatusOr<std::string> JobQueries::OwnerOf(const JobId& id) {
  ASSIGN_OR_RETURN(
      std::optional<std::string> live,
      IfLive<std::string>(id, [](const Cluster&, const JobInProgress& job) {
        return job.settings().user;
      }));
  if (live) return *std::move(live);
  ASSIGN_OR_RETURN(const records::JobRecord record, history_.Find(id));
  return record.summary().user();
}

absl::StatusOr<JobId> JobQueries::Authorize(const std::string& job_id) {
  ASSIGN_OR_RETURN(const JobId id, ReadJobId(job_id));
  if (caller_.role() == v1::ROLE_ADMIN) return id;
  ASSIGN_OR_RETURN(const std::string owner, OwnerOf(id));
  if (MaySeeJobsOf(owner)) return id;
  return absl::PermissionDeniedError(
      absl::StrCat(ToString(id), " is not ", caller_.name(), "'s job"));
}

absl::StatusOr<v1::JobStatus> JobQueries::Status(const JobId& id) {
  ASSIGN_OR_RETURN(std::optional<v1::JobStatus> live,
                   IfLive<v1::JobStatus>(id, LiveStatusOf));
  if (live) return *std::move(live);
  ASSIGN_OR_RETURN(const records::JobRecord record, history_.Find(id));
  return StatusOf(record.summary());
}

absl::StatusOr<RecentAttempts> JobQueries::Attempts(const JobId& id) {
  return Inspect<RecentAttempts>(
      id, [](const JobInProgress& job, bool) { return RecentAttemptsOf(job); });
}

absl::StatusOr<v1::ListTasksResponse> JobQueries::Tasks(
    const JobId& id, const v1::ListTasksRequest& request) {
  return Inspect<v1::ListTasksResponse>(
      id,
      [&](const JobInProgress& job, bool) { return TasksOf(job, request); });
}

absl::StatusOr<v1::JobExplanation> JobQueries::Explanation(const JobId& id) {
  ASSIGN_OR_RETURN(std::optional<v1::JobExplanation> live,
                   IfLive<v1::JobExplanation>(id, ExplanationOf));
  if (live) return *std::move(live);
  v1::JobExplanation ended;
  // A damaged job still has a status, which says so.
  if (const auto job = history_.Load(id); job.ok()) {
    ASSIGN_OR_RETURN(ended,
                     loop_.Ask<v1::JobExplanation>([&job](Tracker& tracker) {
                       return LastingExplanationOf(tracker.cluster(), **job);
                     }));
  }
  ASSIGN_OR_RETURN(*ended.mutable_status(), Status(id));
  return ended;
}

absl::StatusOr<v1::ReadLogResponse> JobQueries::Log(
    const v1::ReadLogRequest& request) {
  const std::optional<AttemptId> id = ParseAttemptId(request.attempt_id());
  const absl::Status unknown = absl::NotFoundError(
      absl::StrCat("there is no attempt '", request.attempt_id(), "'"));
  if (!id) return unknown;
  RETURN_IF_ERROR(Authorize(ToString(id->task.job)).status());
  if (request.offset() < 0) return Invalid("the offset is negative");

  struct AttemptInfo {
    std::shared_ptr<const WorkerInfo> worker;
    AttemptState state;
    bool is_stored;
    std::string job_uuid;
  };
  ASSIGN_OR_RETURN(
      const AttemptInfo attempt,
      Inspect<AttemptInfo>(id->task.job,
                           [&](const JobInProgress& job,
                               bool is_stored) -> absl::StatusOr<AttemptInfo> {
                             const Attempt* found = job.FindAttempt(*id);
                             if (found == nullptr) return unknown;
                             return AttemptInfo{found->worker, found->state,
                                                is_stored, job.settings().uuid};
                           }));
  ASSIGN_OR_RETURN(const auto tails, records::Get<records::LogTailsRecord>(
                                         store_, records::LogTailsKey(*id)));
  // The job may be in the middle of being deleted, with its logs gone already.
  if (!tails && attempt.is_stored) {
    RETURN_IF_ERROR(history_.Find(id->task.job).status());
  }
  LogTail tail;
  if (tails) {
    tail = request.stream() == v1::LOG_STREAM_STDOUT ? tails->stdout_tail()
                                                     : tails->stderr_tail();
  }
  // A success stores no tails if it logged nothing.
  const bool tail_is_known =
      tails || (attempt.is_stored && attempt.state == AttemptState::kSucceeded);

  v1::ReadLogResponse response;
  if (!tail_is_known || request.offset() < tail.offset()) {
    v1::LogRequest fetch;
    fetch.set_attempt_id(ToString(*id));
    fetch.set_job_uuid(attempt.job_uuid);
    fetch.set_stream(request.stream());
    fetch.set_offset(request.offset());
    using Chunk = std::optional<v1::LogChunk>;
    absl::StatusOr<Chunk> chunk =
        loop_.Await<Chunk>([&](Tracker& tracker, Reply<Chunk> reply) {
          tracker.FetchLog(*attempt.worker, fetch, std::move(reply));
        });
    if (absl::IsUnavailable(chunk.status())) return chunk.status();
    if (chunk.ok() && *chunk && !(*chunk)->data().empty()) {
      *response.mutable_chunk() = **std::move(chunk);
      return response;
    }
    if (!chunk.ok() && (tails || attempt.state != AttemptState::kSucceeded)) {
      response.set_problem(absl::StrCat("the worker on ", attempt.worker->host,
                                        " ", chunk.status().message()));
    }
  }
  *response.mutable_chunk() = From(request.offset(), tail);
  response.set_complete(IsFinal(attempt.state));
  return response;
}

}  // namespace jobtracker
