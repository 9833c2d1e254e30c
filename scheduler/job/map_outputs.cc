#include "scheduler/job/map_outputs.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/container/btree_set.h"
#include "scheduler/cluster/blame.h"

namespace jobtracker {
namespace {

constexpr Duration kWaitForSecondOpinion = std::chrono::seconds(15);
// A reduce repeats its complaint more often than this while it has cause to.
constexpr Duration kLongestGapInComplaint = std::chrono::minutes(1);
// Long enough for a reduce that was moved to find a slot, as a rule.
constexpr Duration kComplaintLasts = std::chrono::minutes(10);

void LoseOutputs(Cluster& cluster, JobInProgress& job, SessionId session,
                 const std::string& why) {
  if (job.progress().outcome || !job.LoseOutputsOn(session, why)) return;
  cluster.Wake(job);
  cluster.Settle(job);
}

// Null unless it is a map whose output the job still counts on.
const Attempt* FindOutput(const JobInProgress& job, const AttemptId& map) {
  const Attempt* attempt = job.FindAttempt(map);
  const bool counts = attempt != nullptr && map.task.type == TaskType::kMap &&
                      attempt->has_output() && !job.progress().outcome;
  return counts ? attempt : nullptr;
}

void RunAgain(Cluster& cluster, JobInProgress& job, const AttemptId& map,
              std::string why) {
  job.LoseOutput(map, std::move(why));
  cluster.Wake(job);
  cluster.Settle(job);
}

// Returns the complaint that stands, which may be an earlier witness's.
const Complaint& NoteComplaint(Complaint& standing, const Worker& witness,
                               Time now) {
  const SessionId session = witness.info->session;
  const Duration lasts =
      standing.witness == session ? kLongestGapInComplaint : kComplaintLasts;
  if (standing.witness == 0 || now - standing.last > lasts)
    standing = {.witness = session, .since = now};
  if (standing.witness == session) standing.last = now;
  return standing;
}

HeldAttempt& Held(Worker& worker, const AttemptId& attempt) {
  return *std::ranges::find(worker.attempts, attempt, &HeldAttempt::id);
}

// Returns false if no other worker is left for the reduce to try from.
bool MoveElsewhere(Cluster& cluster, JobInProgress& job,
                   const AttemptId& reduce, Worker& worker,
                   const std::string& why) {
  const Blame least =
      LeastBlame(cluster, job, reduce.task, [&](const Worker& other) {
        return &other != &worker && other.CouldReduce(job);
      });
  return least != Blame::kWorker &&
         Excuse(cluster, worker, Held(worker, reduce),
                "it was moved, to try from another worker: " + why);
}

// Whether the witness has complained of every other worker that has some of the
// job's map output, and there are several.
bool ReachesNoOther(const JobInProgress& job, SessionId witness) {
  const auto& complaints = job.scheduling().complaints;
  absl::btree_set<SessionId> others;
  for (const TaskInProgress& map : job.maps()) {
    if (const Attempt* output = map.winner();
        output != nullptr && output->worker->session != witness)
      others.insert(output->worker->session);
  }
  return others.size() > 1 && std::ranges::all_of(others, [&](SessionId other) {
           const auto found = complaints.find(other);
           return found != complaints.end() && found->second.witness == witness;
         });
}

}  // namespace

MapOutputPage ListMapOutputs(Cluster& cluster, JobInProgress& job,
                             size_t cursor) {
  const std::vector<MapIndex>& finished = job.finished_maps();
  MapOutputPage page = {.cursor = std::min(cursor, finished.size())};
  for (const size_t end = page.cursor + kMapOutputsPerPage;
       page.cursor < std::min(end, finished.size()); ++page.cursor) {
    const MapIndex map = finished[page.cursor];
    if (job.map(map).state == TaskState::kFailed) {
      if (job.progress().outcome || !cluster.IsStored(job.scheduling().gate))
        break;
      page.outputs.push_back({map});
    }
    const Attempt* winner = job.map(map).winner();
    if (winner == nullptr) continue;
    if (const Worker* worker = cluster.workers.Find(winner->worker->session)) {
      page.outputs.push_back({map, winner, worker->info.get()});
    } else {
      LoseOutputs(cluster, job, winner->worker->session, "its worker is gone");
    }
  }
  return page;
}

void OnFetchFailure(Cluster& cluster, JobInProgress& job, const AttemptId& map,
                    std::string why) {
  const Attempt* output = FindOutput(job, map);
  if (output == nullptr) return;
  // Once may be chance. After twice, a third run there would be no better.
  const SessionId source = output->worker->session;
  if (job.FindTask(map.task)->FindAttempt([source](const Attempt& earlier) {
        return earlier.output_lost && earlier.worker->session == source;
      }) != nullptr) {
    job.scheduling().bad_workers.insert(source);
  }
  RunAgain(cluster, job, map, std::move(why));
}

void OnOutOfReach(Cluster& cluster, JobInProgress& job, const AttemptId& reduce,
                  const AttemptId& map, std::string why) {
  const Attempt* output = FindOutput(job, map);
  const Attempt* reducing = job.FindAttempt(reduce);
  if (output == nullptr || reducing == nullptr || IsFinal(reducing->state))
    return;
  JobScheduling& notes = job.scheduling();
  const SessionId session = output->worker->session;
  const Worker* source = cluster.workers.Find(session);
  if (source != nullptr && source->reachable &&
      !notes.bad_workers.contains(session)) {
    Worker& witness = *cluster.workers.Find(reducing->worker->session);
    const Complaint& first =
        NoteComplaint(notes.complaints[session], witness, cluster.now);
    if (first.witness == witness.info->session &&
        (cluster.now - first.since < kWaitForSecondOpinion ||
         MoveElsewhere(cluster, job, reduce, witness, why)))
      return;
    // The fault is then more likely the witness's than all the others'.
    if (ReachesNoOther(job, witness.info->session) &&
        job.FindTask(reduce.task)->failures == 0) {
      cluster.End(witness, Held(witness, reduce), AttemptState::kFailed,
                  "its worker reaches no other: " + why);
      return;
    }
    notes.bad_workers.insert(session);
  }
  RunAgain(cluster, job, map, std::move(why));
}

void OnOutputsGone(Cluster& cluster, SessionId session,
                   const std::string& why) {
  for (const auto& [id, job] : cluster.jobs) {
    if (!job->pending_reduces().empty())
      LoseOutputs(cluster, *job, session, why);
  }
}

}  // namespace jobtracker
