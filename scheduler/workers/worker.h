#ifndef SCHEDULER_WORKERS_WORKER_H_
#define SCHEDULER_WORKERS_WORKER_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/time.h"
#include "scheduler/resources/demand.h"
#include "scheduler/resources/resources.h"
#include "scheduler/types.h"
#include "scheduler/workers/topology.h"
#include "splitmeta/ids.h"

namespace jobtracker {

struct Attempt;
class ScheduledStage;

// An attempt that is on a worker, or on its way there.
struct HeldAttempt {
  AttemptId id;
  // Both are null for an orphan: an attempt that its job has no use for. It
  // keeps its resources until the worker says that it is gone.
  ScheduledStage* stage = nullptr;
  const Attempt* attempt = nullptr;
  Resources resources;
  // What the worker last said of it; nothing until it has the launch.
  std::optional<AttemptState> reported;
  bool timed_out = false;
  // It was launched when the worker had no free slot, to start once it has. Its
  // slots count as used from the launch on.
  bool is_ahead = false;
  // The scheduling round that launched it. Until that ends, it can be moved.
  int64_t round = -1;
  // The batch that stores its commit grant.
  Batch grant_batch = 0;

  bool is_orphan() const { return attempt == nullptr; }
};

// A result that is acknowledged to its worker once `batch` is stored.
struct PendingAck {
  AttemptId id;
  Batch batch = 0;
};

// What a worker says of itself in each heartbeat.
struct WorkerHealth {
  // It is about to stop, and wants no more work.
  bool draining = false;
  // What keeps it from running tasks. Empty if nothing does.
  std::string problem;
  // In spite of its problem, it can run a job's commit or abort.
  bool can_end_jobs = false;
  bool takes_launches_ahead = false;
};

// The scheduler's view of one worker. Only WorkerRegistry::Change gives access
// to its non-const functions.
class Worker {
 public:
  Worker(int number, std::shared_ptr<const WorkerInfo> info, HostId host,
         bool is_restored);

  const WorkerInfo& info() const { return *info_; }
  const std::shared_ptr<const WorkerInfo>& shared_info() const { return info_; }
  SessionId session() const { return info_->session; }
  // No two registered workers have the same.
  int number() const { return number_; }
  HostId host() const { return host_; }
  RackId rack() const { return rack_; }
  bool HasRunner(const std::string& runner) const {
    return std::ranges::find(info_->runners, runner) != info_->runners.end();
  }
  Capabilities capabilities() const {
    return info_->capabilities.value_or(Capabilities::OfUndeclaredWorker());
  }
  bool HasLabels(const Labels& labels) const {
    return std::ranges::includes(info_->labels, labels);
  }
  // Whether it is the kind of worker that is asked for, whatever its size.
  bool QualifiesFor(const Demand& demand) const {
    return capabilities().Includes(demand.capabilities) &&
           HasRunner(demand.runner) &&
           (!demand.needs_enforcement ||
            (info_->enforcement != Enforcement::kNone &&
             HasLabels(demand.labels)));
  }
  // Whether it also has room for one such task now.
  bool HasRoomFor(const Demand& demand) const {
    return available_.Covers(demand.need) && QualifiesFor(demand);
  }
  bool Serves(absl::string_view path) const {
    return std::ranges::any_of(
        info_->data_directories,
        [path](const DataDirectory& own) { return IsWithin(path, own.path); });
  }

  // Of its last heartbeat; 0 before the first.
  int64_t sequence() const { return sequence_; }
  Time last_heard() const { return last_heard_; }
  const WorkerHealth& health() const { return health_; }
  // It has sent a heartbeat, and its connection has not broken since.
  bool reachable() const { return reachable_; }
  // It was known before a restart and has not reported since.
  bool is_awaited() const { return is_restored_ && sequence_ == 0; }
  // It is reachable, or may well be, since its first heartbeat is yet to come.
  bool is_present() const { return reachable_ || sequence_ == 0; }
  // Its waiting heartbeat is to be answered now, so that it sends another.
  bool is_pinged() const { return is_pinged_; }
  // It is reachable, healthy and not drained, so it gets work if it has room.
  bool accepting() const { return accepting_; }
  // It has so many attempts that wait for the store that it gets no more. That
  // bounds what piles up in an outage.
  bool is_backlogged() const;

  const Resources& capacity() const { return capacity_; }
  const Resources& used() const { return used_; }
  // The map slots in `used()` for which attempts are still waiting.
  int64_t slots_ahead() const {
    return std::max<int64_t>(
        used_[Resource::kMapSlots] - capacity_[Resource::kMapSlots], 0);
  }
  Resources unused() const { return capacity_.MinusOrZero(used_); }
  // The part of `unused()` that a new attempt could have now.
  const Resources& available() const { return available_; }
  // What it holds beyond what it has, as it may after a change of leader. That
  // leaves out the launches ahead that it has yet to confirm.
  Resources excess() const;
  // The stage for which its resources are kept until a task fits. May be null.
  ScheduledStage* reserved_for() const { return reserved_for_; }
  // What that keeps from other stages.
  const Resources& withheld() const { return withheld_; }

  std::span<const HeldAttempt> attempts() const { return attempts_; }
  // Null if it holds no such attempt.
  const HeldAttempt* FindAttempt(const AttemptId& id) const;
  // In order of ID.
  std::span<const PendingAck> pending_acks() const { return pending_acks_; }
  // The last round that gave it an attempt.
  int64_t launch_round() const { return launch_round_; }

  void OnHeartbeat(int64_t sequence, WorkerHealth health);
  void OnHangUp() { reachable_ = false; }
  // Keeps room for one task from all other stages. Null ends that.
  void Reserve(ScheduledStage* stage, const Resources& need) {
    reserved_for_ = stage;
    withheld_ = need;
  }
  void SetPendingAcks(std::vector<PendingAck> acks) {
    pending_acks_ = std::move(acks);
  }

  void Hold(const HeldAttempt& held);
  // These take one of `attempts()`.
  void Release(const HeldAttempt& held);
  void NoteReported(const HeldAttempt& held, AttemptState state) {
    Edit(held).reported = state;
  }
  void NoteAhead(const HeldAttempt& held) { Edit(held).is_ahead = true; }
  void NoteTimedOut(const HeldAttempt& held) { Edit(held).timed_out = true; }
  void NoteGranted(const HeldAttempt& held, Batch batch) {
    Edit(held).grant_batch = batch;
  }
  // Frees what the attempt does not need for its commit, and returns that.
  // `reported` is as for HeldDuringCommit.
  Resources FinishWork(const HeldAttempt& held, const Resources& reported);
  // Forgets the orphans that are gone from the worker.
  void DropOrphans(absl::FunctionRef<bool(const AttemptId&)> is_gone);

 private:
  friend class WorkerRegistry;

  HeldAttempt& Edit(const HeldAttempt& held) {
    return attempts_[&held - attempts_.data()];
  }
  // Works out `accepting_` and `available_` anew.
  void UpdateAvailability(bool host_is_drained);

  const std::shared_ptr<const WorkerInfo> info_;
  const int number_;
  const HostId host_;
  const Resources capacity_;
  const bool is_restored_;

  bool accepting_ = false;
  RackId rack_ = kNoRack;
  // Among its rack's free workers, while it is one.
  std::optional<size_t> rack_position_;
  Resources available_;

  Resources used_;
  std::vector<HeldAttempt> attempts_;
  std::vector<PendingAck> pending_acks_;
  int64_t launch_round_ = -1;
  ScheduledStage* reserved_for_ = nullptr;
  Resources withheld_;

  int64_t sequence_ = 0;
  Time last_heard_;
  bool reachable_ = false;
  bool is_pinged_ = false;
  WorkerHealth health_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_WORKERS_WORKER_H_
