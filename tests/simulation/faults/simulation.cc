#include "tests/simulation/faults/simulation.h"

#include <algorithm>
#include <deque>
#include <optional>

#include "absl/strings/match.h"
#include "catalog/publisher.h"
#include "catalog/table_format.h"
#include "server/store/job_spec.h"
#include "server/store/records.h"
#include "splitmeta/split_writer.h"
#include "tests/simulation/faults/model_worker.h"
#include "tests/simulation/faults/output_checks.h"

namespace jobtracker::faults {
namespace {

constexpr int64_t kGiB = 1 << 30;
constexpr int kFaultyMillis = 25'000;
constexpr Duration kTimeToEnd = std::chrono::minutes(10);
// By then, whatever had stalled has woken, and the tracker has heard of it.
constexpr int kCalmMillis = kFaultyMillis + kLongestStallMillis + 5000;
// Longer than any message or stopped attempt lingers.
constexpr Duration kAftermath = std::chrono::seconds(12);

// A job, as its user knows it.
struct UserJob : ModelJob {
  UserJob(World& world, ModelOutput& files) : checker(world, files, *this) {}

  OutputChecker checker;
  std::vector<const UserJob*> predecessors;
  std::optional<JobId> id;
  bool accepted = false;
  // Its user will not retry it again.
  bool is_over = false;
  int retries_left = 0;
  std::map<int, JobState> end_of_run;
  std::map<AttemptId, AttemptState> end_of_attempt;
};

class Simulation {
 public:
  Simulation(uint64_t seed, Sabotage sabotage, bool trace)
      : world_(seed, sabotage, trace) {
    SchedulerConfig config = {.worker_expiry = std::chrono::seconds(3),
                              .recovery_grace = std::chrono::seconds(2),
                              .keep_map_output = std::chrono::seconds(2)};
    config.policy = dice_.OneOf({"planned", "delay", "greedy"});
    config.queues = {
        {"owed", {.min_slots = 2, .preempt_after = std::chrono::seconds(1)}}};
    for (int i = 0; i < 2; ++i) trackers_.emplace_back(world_, disk_, config);
    for (int i = dice_.Between(1, 3); i > 0; --i) {
      workers_.emplace_back(site_, InventWorker(i));
    }
    for (int i = dice_.Between(1, 3); i > 0; --i) {
      UserJob& job = InventJob();
      InventObstacles(job);
      InventPipeline(job);
      world_.After(dice_.Below(kFaultyMillis / 2),
                   [this, &job] { Attend(job); });
    }
    // The last job meets no fault, so it has to succeed.
    world_.After(kCalmMillis, [this, &job = InventJob()] { Attend(job); });
  }

  ~Simulation() {
    for (ModelTracker& tracker : trackers_) tracker.Crash();
  }

  absl::Status Run() {
    trackers_[0].TakeOver();
    for (ModelWorker& worker : workers_) worker.Boot();
    for (int i = dice_.Below(12); i > 0; --i) {
      world_.After(dice_.Below(kFaultyMillis), [this] { Strike(); });
    }
    world_.After(kFaultyMillis, [this] { StopFaults(); });

    const auto run_until = [this](Time time, auto done) {
      while (world_.verdict().ok() && world_.now() < time && !done())
        world_.Step();
    };
    const auto all_ended = [this] {
      return std::ranges::all_of(jobs_, &UserJob::is_over) &&
             Leader().cluster().jobs().empty();
    };
    run_until(Time() + kTimeToEnd, all_ended);
    world_.Require(all_ended(),
                   "progress: a job does not end once the faults have stopped");
    run_until(world_.now() + kAftermath, [] { return false; });
    CheckTheEnd();
    return world_.verdict();
  }

 private:
  // Any task fits on the first.
  v1::WorkerInfo InventWorker(int number) {
    const bool is_first = number == 1;
    v1::WorkerInfo info;
    info.set_host(absl::StrCat("h", number));
    info.set_map_slots(dice_.Between(2, 3));
    info.set_reduce_slots(dice_.Between(is_first ? 1 : 0, 2));
    v1::Resources& resources = *info.mutable_resources();
    resources.set_memory_bytes(kGiB * dice_.Between(is_first ? 4 : 1, 6));
    (*resources.mutable_units())["gpu"] = dice_.Between(is_first ? 2 : 0, 2);
    if (is_first || dice_.Chance(0.5)) (*info.mutable_labels())["disk"] = "ssd";
    return info;
  }

  void InventRequirements(ModelJob& job) {
    v1::Requirements& asked = *job.spec.mutable_requirements();
    asked.set_map_memory_bytes(kGiB * dice_.Between(0, 3));
    asked.set_reduce_memory_bytes(kGiB * dice_.Between(0, 4));
    if (dice_.Chance(0.3))
      (*asked.mutable_map_units())["gpu"] = dice_.Between(1, 2);
    if (dice_.Chance(0.2)) (*asked.mutable_labels())["disk"] = "ssd";
    if (dice_.Chance(0.5)) return;
    asked.set_max_memory_bytes(kGiB * 8);
    job.odd_tasks_memory = kGiB * dice_.Between(1, 4);
  }

  UserJob& InventJob() {
    UserJob& job = jobs_.emplace_back(world_, output_);
    job.spec.set_uuid(absl::StrCat("uuid", jobs_.size()));
    job.spec.set_task_timeout_ms(dice_.OneOf({0, 2000}));
    job.spec.set_map_count(dice_.Below(7));
    job.spec.set_reduce_count(dice_.OneOf({0, 0, 1, 3}));
    job.spec.set_max_failed_maps_percent(dice_.OneOf({0, 50}));
    job.spec.set_slow_start(dice_.OneOf({0.0, 0.05, 1.0}));
    job.spec.set_max_map_attempts(dice_.OneOf({1, 4, 4}));
    job.spec.set_slots_per_map(dice_.OneOf({1, 1, 2}));
    // The largest jobs run only one or two tasks of each kind at once.
    const int running_limit = std::max(job.spec.map_count() - 4, 0);
    job.spec.set_max_running_maps(running_limit);
    job.spec.set_max_running_reduces(running_limit);
    job.spec.set_queue(dice_.OneOf({"default", "owed"}));
    job.is_short = running_limit == 0 && dice_.Chance(0.15);
    if (job.is_short) job.spec.set_map_count(dice_.Between(40, 70));
    if (!job.is_short && dice_.Chance(0.5)) InventRequirements(job);
    InventOutput(job);
    job.retries_left = job.spec.own_committer() ? 0 : dice_.Below(3);
    SplitWriter writer;
    for (int i = 0; i < job.spec.map_count(); ++i) {
      const int host = dice_.Between(1, job.is_short ? 2 : 4);
      writer.Add({.ranges = {{}}}, 1, std::vector{absl::StrCat("h", host)});
    }
    job.meta_info = std::move(writer).Finish().meta_info;
    return job;
  }

  void InventOutput(UserJob& job) {
    using enum ModelJob::Output;
    job.output = dice_.OneOf({kNone, kDirectory, kDirectory, kDirectory,
                              kDirectory, kTable, kTable, kHadoop, kHadoop});
    job.directory = absl::StrCat("/job", jobs_.size(), "/out");
    if (job.output == kDirectory) InventDirectory(job);
    if (job.output == kTable) InventTable(job);
    if (job.output != kHadoop) return;
    job.spec.set_own_committer(true);
    job.maps_commit = dice_.Chance(0.5);
    job.commit_is_repeatable = dice_.Chance(0.3);
  }

  void InventDirectory(UserJob& job) {
    job.spec.set_output(job.directory);
    job.spec.set_output_mode(
        dice_.OneOf({v1::OUTPUT_MODE_NEW, v1::OUTPUT_MODE_NEW,
                     v1::OUTPUT_MODE_EMPTY_DIRECTORY, v1::OUTPUT_MODE_OVERWRITE,
                     v1::OUTPUT_MODE_OVERWRITE}));
    if (job.spec.output_mode() == v1::OUTPUT_MODE_NEW || dice_.Chance(0.1)) {
      return;
    }
    output_.MakeDirectories(job.directory).IgnoreError();
    if (!job.overwrites()) return;
    for (const char* name : {"part-00000", "part-00009", "_SUCCESS"}) {
      output_.WriteAll(JoinPath(job.directory, name), "old").IgnoreError();
    }
    job.checker.NoteOldOutput();
  }

  void InventPipeline(UserJob& job) {
    for (const UserJob& earlier : jobs_) {
      if (&earlier != &job && dice_.Chance(0.3)) {
        job.predecessors.push_back(&earlier);
      }
    }
    if (dice_.Chance(job.predecessors.empty() ? 0.1 : 0.8)) {
      job.spec.mutable_deferred_input();
    }
    if (!job.has_rival && dice_.Chance(0.4)) job.spec.set_key(job.spec.uuid());
  }

  // It has no partition key, or one that the job fixes, or one that it does
  // not.
  void InventTable(ModelJob& job) {
    v1::TableOutput& to = *job.spec.mutable_command()->mutable_output_table();
    to.set_table("db.t");
    to.set_location(job.directory);
    to.set_write_id("w");
    *to.mutable_layout()->mutable_columns() = ParseColumns("c:string").value();
    if (dice_.Chance(0.7)) {
      *to.mutable_partition_keys() = ParseColumns("p:string").value();
      if (dice_.Chance(0.5)) (*to.mutable_static_values())["p"] = "0";
    }
    hive::Table& table = job.table.table =
        NewTable({"db", "t"}, to.layout(), to.partition_keys());
    table.storage.__set_location(job.directory);
    *to.mutable_layout() = WritableLayoutOf(table, table.storage).value();
    job.spec.set_output(ScratchOf(to));
    output_.MakeDirectories(job.directory).IgnoreError();
  }

  void InventObstacles(ModelJob& job) {
    job.commit_error_rate = dice_.OneOf({0.003, 0.03, 0.1});
    job.commit_stall_rate = dice_.OneOf({0.01, 0.1, 0.3});
    if (job.output != ModelJob::Output::kDirectory) return;
    job.names_collide = dice_.Chance(0.25);
    job.leaves_stuck_file = dice_.Chance(0.15);
    job.has_rival = !job.overwrites() && dice_.Chance(0.1);
  }

  void StartRival(UserJob& job) {
    const std::string run =
        absl::StrCat(job.directory, "/_temporary/", ToString(*job.id), "/0");
    output_.MakeDirectories(run + "/_owner/rival").IgnoreError();
    for (const std::string& path :
         {run + "/file", job.directory + "/part-00000"})
      output_.WriteAll(path, "the rival's").IgnoreError();
    job.checker.NoteRival();
  }

  // There is one once the faults have stopped.
  const Tracker& Leader() const {
    return trackers_[trackers_[0].leads() ? 0 : 1].tracker();
  }

  // Mostly the leader.
  ModelTracker& FindTracker() {
    const bool first = trackers_[0].leads() != world_.Unlucky(0.1);
    return trackers_[first ? 0 : 1];
  }

  void Strike() {
    ModelTracker& leader = trackers_[trackers_[0].leads() ? 0 : 1];
    ModelTracker& other = trackers_[trackers_[0].leads() ? 1 : 0];
    ModelWorker& worker = workers_[dice_.Below(workers_.size())];
    switch (dice_.Below(7)) {
      case 0:
      case 1:
        world_.Trace("the leader crashes");
        leader.Crash();
        world_.After(dice_.Below(3000), [&leader] { leader.TakeOver(); });
        break;
      case 2:
        world_.Trace("the leader pauses");
        leader.Pause(dice_.Below(6000));
        if (dice_.Chance(0.7))
          world_.After(dice_.Below(2000), [&other] { other.TakeOver(); });
        break;
      case 3:
        worker.Crash();
        break;
      case 4:
        worker.Pause(dice_.Below(9000));
        break;
      case 5:
        disk_.full_until = world_.now() + Duration(dice_.Below(4000));
        break;
      default:
        Kill(jobs_[dice_.Below(jobs_.size())]);
    }
  }

  void StopFaults() {
    world_.Trace("the faults stop");
    world_.faulty = false;
    if (!trackers_[0].leads() && !trackers_[1].leads()) trackers_[0].TakeOver();
  }

  // The user looks at the job now and then, and does what is next.
  void Attend(UserJob& job) {
    const JobInProgress* stored = job.id ? disk_.Job(*job.id) : nullptr;
    world_.Require(stored != nullptr || !job.accepted,
                   "stored first: an accepted job is gone");
    if (stored != nullptr) CheckFinalStates(job, *stored);
    if (!job.accepted) {
      AskLeader([this, &job](Tracker& tracker) { Submit(job, tracker); });
    } else if (stored != nullptr && stored->ended()) {
      if (stored->lifecycle().state == JobState::kSucceeded ||
          job.retries_left == 0) {
        job.is_over = true;
        return;
      }
      AskLeader([this, &job](Tracker& tracker) { Retry(job, tracker); });
    }
    world_.After(dice_.Between(200, 2000), [this, &job] { Attend(job); });
  }

  void AskLeader(const std::function<void(Tracker&)>& call) {
    ModelTracker& tracker = FindTracker();
    tracker.Deliver([&tracker, call](Tracker& running) {
      if (tracker.leads()) call(running);
    });
  }

  // A user with a key keeps no ID from one try to the next, and so may have
  // several tries under way.
  void Submit(UserJob& job, Tracker& tracker) {
    if (!std::ranges::all_of(job.predecessors, &UserJob::accepted)) return;
    const std::optional<JobId> of_key = tracker.keys().Find("", job.spec.key());
    // A try may have looked its key up before another took it.
    std::optional<JobId> id = of_key && dice_.Chance(0.7) ? of_key : job.id;
    if (!id) id = IssueId(job, tracker);
    Reply<Done> reply([this, &job, id](const absl::StatusOr<Done>& done) {
      if (!done.ok()) return;
      CheckIsOnlyStoredJob(job, *id);
      if (world_.Unlucky(job.spec.key().empty() ? 0 : 0.8)) return;
      job.id = id;
      job.accepted = true;
      world_.Require(disk_.Job(*id) != nullptr,
                     "stored first: a job is accepted too soon");
    });
    if (tracker.cluster().FindJob(*id) != nullptr ||
        disk_.Job(*id) != nullptr) {
      tracker.AwaitStored(std::move(reply));
    } else {
      tracker.AddJob(Upload(job, *id, tracker.cluster().epoch()), {},
                     std::move(reply));
    }
  }

  void CheckIsOnlyStoredJob(const UserJob& job, const JobId& id) {
    for (const auto& [other_id, other] : site_.jobs) {
      world_.Require(
          other != &job || other_id == id || disk_.Job(other_id) == nullptr,
          "keys: two jobs have one key");
    }
  }

  JobId IssueId(UserJob& job, Tracker& tracker) {
    const JobId id = tracker.NewJobId();
    world_.Require(site_.jobs.emplace(id, &job).second,
                   "IDs: a job ID comes twice");
    if (job.spec.key().empty()) job.id = id;
    if (job.has_rival) StartRival(job);
    return id;
  }

  std::unique_ptr<JobInProgress> Upload(UserJob& job, const JobId& id,
                                        int epoch) {
    job.spec.clear_after();
    for (const UserJob* predecessor : job.predecessors) {
      job.spec.add_after(ToString(*predecessor->id));
    }
    const std::string meta_info = job.spec.has_deferred_input()
                                      ? SplitWriter().Finish().meta_info
                                      : job.meta_info;
    disk_.WriteJobFiles(id, {}, job.spec, meta_info);
    JobPast past = PastOfNewJob(job.spec, epoch, {});
    if (world_.sabotage == Sabotage::kEagerChain) past.lifecycle.waits_for = {};
    auto built = BuildJob(id, job.spec, meta_info, std::move(past)).value();
    NoteStoredPredecessors(disk_.store(), *built).IgnoreError();
    return built;
  }

  void Retry(UserJob& job, Tracker& tracker) {
    const JobInProgress* stored = disk_.Job(*job.id);
    if (job.retries_left == 0 ||
        tracker.cluster().FindJob(*job.id) != nullptr || !stored->ended() ||
        stored->lifecycle().state == JobState::kSucceeded) {
      return;
    }
    auto next_run = disk_.Load(*job.id, tracker.NextRunOf(*job.id));
    NoteStoredPredecessors(disk_.store(), *next_run).IgnoreError();
    if (next_run->lifecycle().outcome) {
      // A predecessor is still failed, and its own user may yet retry it.
      if (std::ranges::all_of(job.predecessors, &UserJob::is_over)) {
        job.retries_left = 0;
      }
      return;
    }
    world_.Trace("retrying ", ToString(*job.id));
    tracker.AddJob(std::move(next_run), {},
                   Reply<Done>([&job](const absl::StatusOr<Done>& done) {
                     if (done.ok()) --job.retries_left;
                   }));
  }

  void Kill(UserJob& job) {
    if (!job.accepted) return;
    FindTracker().Deliver([this, id = *job.id](Tracker& tracker) {
      const JobInProgress* live = tracker.cluster().FindJob(id);
      const int run = live == nullptr ? 0 : live->lifecycle().run;
      tracker.KillJob(
          id, Reply<Done>([this, id, run](const absl::StatusOr<Done>& done) {
            if (!done.ok()) return;
            const JobLifecycle& stored = disk_.Job(id)->lifecycle();
            world_.Require(
                stored.run > run || stored.outcome == JobState::kKilled,
                "stored first: a job is said to be killed too soon");
          }));
    });
  }

  void CheckFinalStates(UserJob& job, const JobInProgress& stored) {
    const JobLifecycle& progress = stored.lifecycle();
    if (stored.ended()) job.end_of_run.emplace(progress.run, progress.state);
    if (const auto end = job.end_of_run.lower_bound(progress.run);
        end != job.end_of_run.end()) {
      world_.Require(
          end->first == progress.run && end->second == progress.state,
          "final states: a job's end is undone");
    }
    for (const auto& [id, state] : job.end_of_attempt) {
      const Attempt* attempt = stored.FindAttempt(id);
      world_.Require(attempt != nullptr && attempt->state == state,
                     "final states: ", ToString(id), " changes");
    }
    for (const Stage& stage : stored.stages()) {
      for (const TaskInProgress& task : stage.tasks()) {
        for (const Attempt& attempt : task.attempts()) {
          if (attempt.is_live()) continue;
          job.end_of_attempt.emplace(attempt.id, attempt.state);
        }
      }
    }
    world_.Require(
        stored.AwaitsPlan() || stored.maps().size() == job.spec.map_count(),
        "chains: a job has other maps than were planned");
    world_.Require(
        !progress.stopped_by ||
            absl::StrContains(progress.failure, ToString(*progress.stopped_by)),
        "chains: a job does not name what has stopped it");
    job.checker.Check(stored);
  }

  void CheckTheEnd() {
    if (!world_.verdict().ok()) return;
    for (UserJob& job : jobs_) {
      CheckFinalStates(job, *disk_.Job(*job.id));
      CheckIsOnlyStoredJob(job, *job.id);
    }
    const JobLifecycle& last = disk_.Job(*jobs_.back().id)->lifecycle();
    world_.Require(last.state == JobState::kSucceeded && last.run == 0,
                   "progress: a job fails with no fault");
    jobs_.back().checker.CheckNothingIsLeftOver();

    for (const auto& [address, outputs] : site_.map_outputs)
      world_.Require(outputs.empty(), "bounds: map output outlives its job");
    for (const Worker& worker : Leader().cluster().workers().all()) {
      world_.Require(
          worker.attempts().empty() && worker.pending_acks().empty(),
          "bounds: a worker still holds something of a job that has ended");
    }
  }

  World world_;
  Dice& dice_ = world_.dice;
  Disk disk_;
  ModelOutput output_{world_};
  Site site_{world_, output_,
             [this]() -> ModelTracker& { return FindTracker(); }};
  std::deque<UserJob> jobs_;
  std::deque<ModelTracker> trackers_;
  std::deque<ModelWorker> workers_;
};

}  // namespace

absl::Status RunSeed(uint64_t seed, Sabotage sabotage, bool trace) {
  return Simulation(seed, sabotage, trace).Run();
}

}  // namespace jobtracker::faults
