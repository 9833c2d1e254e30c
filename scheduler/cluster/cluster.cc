#include "scheduler/cluster/cluster.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace jobtracker {
namespace {

auto FindHeld(Worker& worker, const AttemptId& id) {
  return std::ranges::find(worker.attempts, id, &HeldAttempt::id);
}

void SetMember(absl::btree_set<JobId>& jobs, const JobInProgress& job,
               bool member) {
  if (member) {
    jobs.insert(job.id());
  } else {
    jobs.erase(job.id());
  }
}

bool WantsReduceSlot(const JobInProgress& job) {
  if (job.pending_reduces().empty()) return false;
  const int32_t finished =
      job.CountMaps(TaskState::kSucceeded) + job.CountMaps(TaskState::kFailed);
  return job.MapsAreFinished() ||
         (!job.scheduling().has_yielded &&
          finished >= job.settings().slow_start *
                          static_cast<double>(job.maps().size()));
}

void SetTimer(JobTimers& timers, const JobId& id, std::optional<Time>& current,
              std::optional<Time> time) {
  if (current) timers.erase({*current, id});
  current = time;
  if (current) timers.insert({*current, id});
}

}  // namespace

JobInProgress* Cluster::FindJob(const JobId& id) const {
  const auto found = jobs.find(id);
  return found == jobs.end() ? nullptr : found->second.get();
}

Locality Cluster::LocalityOf(const JobInProgress& job,
                             const TaskInProgress& task, HostId host) const {
  if (task.split.locations.empty()) return Locality::kNone;
  const RackId rack = topology.rack(host);
  Locality locality = Locality::kOffRack;
  for (const LocationIndex location : task.split.locations) {
    const HostId holder = job.pending().At(location).host;
    if (holder == host) return Locality::kNodeLocal;
    if (rack != kNoRack && topology.rack(holder) == rack) {
      locality = Locality::kRackLocal;
    }
  }
  return locality;
}

bool Cluster::MayLaunch(const JobInProgress& job) const {
  return IsStored(job.scheduling().gate) && !job.scheduling().recovering;
}

void Cluster::Launch(JobInProgress& job, const TaskId& task, Worker& worker,
                     PlacementReason reason) {
  const AttemptId id = job.NextAttemptId(task, epoch);
  if (job.EpochOf(id) != epoch) {
    job.GiveUp(task, absl::StrCat(ToString(task), " reached the limit of ",
                                  kAttemptsPerEpoch, " attempts"));
    Settle(job);
    return;
  }
  const Locality locality = LocalityOf(job, *job.FindTask(task), worker.host);
  Attempt& attempt = job.StartAttempt({.id = id,
                                       .worker = worker.info,
                                       .start = now,
                                       .locality = locality,
                                       .reason = reason});
  Hold(job, attempt, worker).round = worker.launch_round = round;
  workers_with_news.Insert(worker);
  UpdateIndexes(job);
}

HeldAttempt& Cluster::Hold(JobInProgress& job, Attempt& attempt,
                           Worker& worker) {
  HeldAttempt held = {.id = attempt.id, .job = &job, .attempt = &attempt};
  if (attempt.state == AttemptState::kRunning) {
    held.slots = job.FindTask(attempt.id.task)->slots;
    held.reduce_slots = attempt.id.task.type == TaskType::kReduce ? 1 : 0;
  }
  CountShare(held, 1);
  worker.Count(held, 1);
  worker.attempts.push_back(held);
  workers.Refresh(worker);
  return worker.attempts.back();
}

void Cluster::Move(Worker& from, const AttemptId& id, Worker& to) {
  const auto position = FindHeld(from, id);
  const HeldAttempt held = *position;
  from.attempts.erase(position);
  from.Count(held, -1);
  to.attempts.push_back(held);
  to.Count(held, 1);
  to.launch_round = round;
  workers.Refresh(from);
  workers.Refresh(to);
  workers_with_news.Insert(to);
  JobInProgress& job = *held.job;
  job.MoveAttempt(*held.attempt, to.info,
                  LocalityOf(job, *job.FindTask(held.id.task), to.host));
}

void Cluster::FinishWork(Worker& worker, HeldAttempt& held) {
  if (held.attempt != nullptr && held.slots > 0) {
    const Duration duration =
        Scale(now - held.attempt->start,
              1 / config.slowdown.At(held.attempt->locality));
    held.job->scheduling().durations.Add(
        duration, held.job->map(held.id.task.index).split.input_data_length);
    durations.Add(duration);
  }
  if (held.attempt != nullptr) CountShare(held, -1);
  worker.Count(held, -1);
  held.slots = held.reduce_slots = 0;
}

void Cluster::End(Worker& worker, HeldAttempt& held, AttemptState state,
                  std::string message) {
  JobInProgress& job = *held.job;
  const TaskId id = held.id.task;
  Detach(worker, held, state, std::move(message));
  const TaskInProgress& task = *job.FindTask(id);
  while (task.state == TaskState::kSucceeded && task.live_attempts > 0) {
    Abandon(*task.FindAttempt(
                [](const Attempt& other) { return !IsFinal(other.state); }),
            "another attempt finished first");
  }
  if (id.type == TaskType::kMap && id.type != job.last_phase()) {
    // No reduce may do without a map that a restarted tracker would count on.
    if (task.state == TaskState::kFailed) Gate(job);
    if (job.MapsAreFinished()) jobs_with_news.insert(job.id());
  }
  Wake(job);
  Settle(job);
}

void Cluster::Kill(Attempt& attempt, std::string why) {
  JobInProgress& job = *FindJob(attempt.id.task.job);
  Abandon(attempt, std::move(why));
  Wake(job);
  Settle(job);
}

void Cluster::Reserve(Worker& worker, JobInProgress* job) {
  if (JobInProgress* old = std::exchange(worker.reserved_for, job)) {
    old->scheduling().reserved_slots -= old->settings().slots_per_map;
    UpdateIndexes(*old);
  }
  if (job != nullptr) {
    job->scheduling().reserved_slots += job->settings().slots_per_map;
    UpdateIndexes(*job);
  }
  reserved_workers.Set(worker, job != nullptr);
  workers.Refresh(worker);
}

void Cluster::Sleep(JobInProgress& job, Time until) {
  SetTimer(sleepers, job.id(), job.scheduling().asleep_until, until);
  UpdateIndexes(job);
}

void Cluster::Wake(JobInProgress& job) {
  if (!job.scheduling().asleep_until) return;
  SetTimer(sleepers, job.id(), job.scheduling().asleep_until, std::nullopt);
  UpdateIndexes(job);
}

void Cluster::WakeAll(Time due) {
  while (!sleepers.empty() && sleepers.begin()->first <= due) {
    Wake(*FindJob(sleepers.begin()->second));
  }
}

void Cluster::SetSpeculationTimer(JobInProgress& job,
                                  std::optional<Time> time) {
  SetTimer(speculation_timers, job.id(), job.scheduling().speculate_at, time);
}

void Cluster::Settle(JobInProgress& job) {
  job.Advance(now);
  JobScheduling& notes = job.scheduling();
  if (const std::optional<JobState> outcome = job.progress().outcome;
      outcome && notes.wound_down_as != std::pair(job.ended(), *outcome)) {
    notes.wound_down_as = {job.ended(), *outcome};
    WindDown(job);
  }
  if (job.has_unsaved_changes() && notes.saved_in != open_batch) {
    notes.saved_in = open_batch;
    unsaved_jobs.push_back(&job);
  }
  UpdateIndexes(job);
}

void Cluster::Gate(JobInProgress& job) {
  if (std::exchange(job.scheduling().gate, AwaitOpenBatch()) != open_batch) {
    gated_jobs.emplace_back(open_batch, job.id());
  }
}

void Cluster::CountShare(const HeldAttempt& held, int64_t sign) {
  held.job->scheduling().running_slots += sign * held.slots;
  held.job->scheduling().running_reduces += sign * held.reduce_slots;
  if (held.attempt->reason == PlacementReason::kSpeculation) {
    speculative_slots += sign * held.slots;
  }
}

void Cluster::Detach(Worker& worker, HeldAttempt& held, AttemptState state,
                     std::string message) {
  CountShare(held, -1);
  held.attempt->message = std::move(message);
  held.job->EndAttempt(*held.attempt, state, now);
  held.job = nullptr;
  held.attempt = nullptr;
  workers_with_news.Insert(worker);
}

void Cluster::Abandon(Attempt& attempt, std::string why) {
  Worker& worker = *workers.Find(attempt.worker->session);
  Detach(worker, *FindHeld(worker, attempt.id), AttemptState::kKilled,
         std::move(why));
}

// A job with an outcome wants nothing but its cleanup, and that only once the
// outcome is stored: a restarted tracker must not decide otherwise after a
// worker has written _SUCCESS.
void Cluster::WindDown(JobInProgress& job) {
  Gate(job);
  const std::vector<Attempt*> live(job.live_attempts().begin(),
                                   job.live_attempts().end());
  for (Attempt* attempt : live) {
    if (job.Needs(attempt->id.task)) continue;
    if (job.MustBeSeenToEnd(*attempt) && !job.ended()) {
      // Its worker is to hear that it must stop.
      workers_with_news.Insert(*workers.Find(attempt->worker->session));
      continue;
    }
    Abandon(*attempt, job.progress().outcome == JobState::kKilled
                          ? "the job was killed"
                          : "the job ended without it");
  }
  for (size_t i = reserved_workers.size(); i-- > 0;) {
    Worker& worker = reserved_workers.At(i);
    if (worker.reserved_for == &job) Reserve(worker, nullptr);
  }
  if (std::exchange(job.scheduling().watching, false))
    std::erase(watchers, &job);
  Wake(job);
}

void Cluster::UpdateIndexes(JobInProgress& job) {
  JobScheduling& notes = job.scheduling();
  const bool may_launch = MayLaunch(job);
  const bool runs_tasks = may_launch && !job.progress().outcome &&
                          job.progress().state == JobState::kRunning;
  const int64_t pending_slots =
      runs_tasks ? int64_t{job.CountMaps(TaskState::kPending)} *
                       job.settings().slots_per_map
                 : 0;
  Queues::Update(job, pending_slots,
                 pending_slots > notes.reserved_slots && !notes.asleep_until);

  const int64_t awaited =
      notes.asleep_until.value_or(kNever) != kNever ? pending_slots : 0;
  slots_awaited += awaited - std::exchange(notes.counted_asleep, awaited);
  Queues::UpdateReduces(job, runs_tasks && WantsReduceSlot(job));
  SetMember(jobs_with_pending_step, job, may_launch && job.PendingStep());
  SetMember(jobs_reducing_early, job,
            notes.running_reduces > 0 && !job.MapsAreFinished());

  const bool may_speculate =
      runs_tasks && pending_slots == 0 && job.settings().speculate_maps &&
      config.speculation_cap > 0 && notes.durations.count() > 0;
  if (may_speculate != notes.speculate_at.has_value()) {
    SetSpeculationTimer(job, may_speculate
                                 ? std::optional(now + kSpeculationInterval)
                                 : std::nullopt);
  }
}

}  // namespace jobtracker
