#include "tests/simulation/faults/simulation.h"

#include <algorithm>
#include <deque>
#include <optional>

#include "server/job_spec.h"
#include "server/store/job_files.h"
#include "server/store/records.h"
#include "splitmeta/job_files.h"
#include "splitmeta/split_writer.h"
#include "tests/simulation/faults/model_worker.h"

namespace jobtracker::faults {
namespace {

constexpr int kFaultyMillis = 25'000;
constexpr Duration kTimeToEnd = std::chrono::minutes(10);
// Longer than any message or stopped attempt lingers.
constexpr Duration kAftermath = std::chrono::seconds(12);

// A job, as its user knows it.
struct UserJob {
  v1::JobSpec spec;
  std::string meta_info;
  std::optional<JobId> id;
  bool accepted = false;
  int retries_left = 0;
  std::map<int, JobState> end_of_run;
  std::map<AttemptId, AttemptState> end_of_attempt;
};

class Simulation {
 public:
  Simulation(uint64_t seed, Sabotage sabotage, bool trace)
      : world_(seed, sabotage, trace) {
    SchedulerConfig config = {.worker_expiry = std::chrono::seconds(3),
                              .recovery_grace = std::chrono::seconds(2)};
    config.policy = dice_.OneOf(
        {PolicyKind::kPlanned, PolicyKind::kDelay, PolicyKind::kGreedy});
    config.queues = {
        {"owed", {.min_slots = 2, .preempt_after = std::chrono::seconds(1)}}};
    for (int i = 0; i < 2; ++i) trackers_.emplace_back(world_, disk_, config);
    for (int i = dice_.Between(1, 3); i > 0; --i) {
      workers_.emplace_back(site_, absl::StrCat("h", i), dice_.Between(2, 3),
                            dice_.Between(i == 1 ? 1 : 0, 2));
    }
    for (int i = dice_.Between(1, 3); i > 0; --i) InventJob();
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
      return !world_.faulty && ended_ == jobs_.size();
    };
    run_until(Time() + kTimeToEnd, all_ended);
    world_.Require(all_ended(),
                   "progress: a job does not end once the faults have stopped");
    run_until(world_.now() + kAftermath, [] { return false; });
    CheckTheEnd();
    return world_.verdict();
  }

 private:
  void InventJob() {
    UserJob& job = jobs_.emplace_back();
    job.spec.set_map_count(dice_.Below(7));
    job.spec.set_reduce_count(dice_.OneOf({0, 0, 1, 3}));
    if (job.spec.reduce_count() > 0)
      job.spec.set_max_failed_maps_percent(dice_.OneOf({0, 50}));
    job.spec.set_slow_start(dice_.OneOf({0.0, 0.05, 1.0}));
    job.spec.set_max_map_attempts(dice_.OneOf({1, 4, 4}));
    job.spec.set_slots_per_map(dice_.OneOf({1, 1, 2}));
    job.spec.set_queue(dice_.OneOf({"default", "owed"}));
    if (dice_.Chance(0.8))
      job.spec.set_output(absl::StrCat("/out", jobs_.size()));
    job.retries_left = dice_.Below(3);
    SplitWriter writer;
    for (int i = 0; i < job.spec.map_count(); ++i) {
      writer.Add({.ranges = {{}}}, 1,
                 std::vector{absl::StrCat("h", dice_.Between(1, 4))});
    }
    job.meta_info = std::move(writer).Finish().meta_info;
    world_.After(dice_.Below(kFaultyMillis / 2), [this, &job] { Attend(job); });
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
      if (stored->progress().state == JobState::kSucceeded ||
          job.retries_left == 0) {
        ++ended_;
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

  void Submit(UserJob& job, Tracker& tracker) {
    if (!job.id) {
      job.id = tracker.NewJobId();
      world_.Require(site_.specs.emplace(*job.id, job.spec).second,
                     "IDs: a job ID comes twice");
    }
    Reply<Done> reply([this, &job](const absl::StatusOr<Done>& done) {
      if (!done.ok()) return;
      job.accepted = true;
      world_.Require(disk_.Job(*job.id) != nullptr,
                     "stored first: a job is accepted too soon");
    });
    if (tracker.cluster().FindJob(*job.id) != nullptr ||
        disk_.Job(*job.id) != nullptr) {
      tracker.Change([] { return absl::OkStatus(); }, std::move(reply));
      return;
    }
    JobFilesWriter files(disk_.store(), *job.id);
    for (const auto& [name, bytes] :
         {std::pair(kMetaInfoFileName, job.meta_info),
          {kJobFileName, job.spec.SerializeAsString()}}) {
      files.Append(name, bytes).IgnoreError();
      files.EndFile(name);
    }
    files.Flush().IgnoreError();
    const int epoch = tracker.cluster().epoch;
    Add(BuildJob(*job.id, job.spec, job.meta_info,
                 {.submit_epoch = epoch, .run_epoch = epoch})
            .value(),
        tracker, std::move(reply));
  }

  void Retry(UserJob& job, Tracker& tracker) {
    std::unique_ptr<JobInProgress> again = disk_.Load(*job.id);
    if (job.retries_left == 0 ||
        tracker.cluster().FindJob(*job.id) != nullptr || !again->ended() ||
        again->progress().state == JobState::kSucceeded) {
      return;
    }
    world_.Trace("retrying ", ToString(*job.id));
    again->Reopen(tracker.cluster().epoch);
    Add(std::move(again), tracker,
        Reply<Done>([&job](const absl::StatusOr<Done>& done) {
          if (done.ok()) --job.retries_left;
        }));
  }

  static void Add(std::unique_ptr<JobInProgress> job, Tracker& tracker,
                  Reply<Done> reply) {
    job->IndexHosts(tracker.scheduler().ResolveHosts(job->location_names()));
    tracker.AddJob(std::move(job), {}, std::move(reply));
  }

  void Kill(UserJob& job) {
    if (!job.accepted) return;
    FindTracker().Deliver([this, id = *job.id](Tracker& tracker) {
      const JobInProgress* live = tracker.cluster().FindJob(id);
      const int run = live == nullptr ? 0 : live->progress().run;
      tracker.Change(
          [&] { return tracker.scheduler().KillJob(id, ""); },
          Reply<Done>([this, id, run](const absl::StatusOr<Done>& done) {
            if (!done.ok()) return;
            const JobProgress& stored = disk_.Job(id)->progress();
            world_.Require(
                stored.run > run || stored.outcome == JobState::kKilled,
                "stored first: a job is said to be killed too soon");
          }));
    });
  }

  void CheckFinalStates(UserJob& job, const JobInProgress& stored) {
    const JobProgress& progress = stored.progress();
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
    for (const auto tasks : {stored.maps(), stored.reduces()}) {
      for (const TaskInProgress& task : tasks) {
        task.FindAttempt([&job](const Attempt& attempt) {
          if (IsFinal(attempt.state))
            job.end_of_attempt.emplace(attempt.id, attempt.state);
          return false;
        });
      }
    }
    CheckOutput(job, stored);
  }

  // With _SUCCESS there, the output is exactly that of the attempts that won.
  void CheckOutput(const UserJob& job, const JobInProgress& stored) {
    const std::string& directory = job.spec.output();
    if (directory.empty()) return;
    if (!output_.Exists(directory + "/_SUCCESS").value()) {
      world_.Require(stored.progress().state != JobState::kSucceeded,
                     "output: no _SUCCESS");
      return;
    }
    std::vector<std::string> expected = {"_SUCCESS"};
    const auto writers =
        stored.reduces().empty() ? stored.maps() : stored.reduces();
    for (size_t index = 0; index < writers.size(); ++index) {
      const Attempt* winner = writers[index].winner();
      const std::string name =
          winner == nullptr ? "no attempt" : ToString(winner->id);
      const std::string part = absl::StrCat("part-0000", index);
      world_.Require(
          output_.ReadAll(JoinPath(directory, part), 100).value_or("") == name,
          "output: ", part, " is not that of ", name);
      expected.insert(expected.end(), {part, "side-" + name});
    }
    std::ranges::sort(expected);
    std::vector<std::string> found = output_.List(directory).value();
    // The commit's tidying up may have broken off.
    if (stored.progress().state != JobState::kSucceeded) {
      std::erase(found, "_temporary");
      std::erase(found, "." + ToString(stored.id()));
    }
    world_.Require(found == expected, "output: ", directory,
                   " has other files than it should");
  }

  void CheckTheEnd() {
    if (!world_.verdict().ok()) return;
    for (UserJob& job : jobs_) CheckFinalStates(job, *disk_.Job(*job.id));
    AskLeader([this](Tracker& tracker) {
      for (const auto& [address, outputs] : site_.map_outputs) {
        world_.Require(outputs.empty() || !tracker.cluster().jobs.empty(),
                       "bounds: map output outlives its job");
      }
      for (const Worker& worker : tracker.cluster().workers.all()) {
        const bool is_idle = worker.attempts.empty() && worker.receipts.empty();
        world_.Require(
            is_idle || !tracker.cluster().jobs.empty(),
            "bounds: a worker still holds something of a job that has ended");
      }
    });
  }

  World world_;
  Dice& dice_ = world_.dice;
  Disk disk_;
  ModelOutput output_{world_};
  Site site_{world_, output_,
             [this]() -> ModelTracker& { return FindTracker(); }};
  std::deque<UserJob> jobs_;
  size_t ended_ = 0;
  std::deque<ModelTracker> trackers_;
  std::deque<ModelWorker> workers_;
};

}  // namespace

absl::Status RunSeed(uint64_t seed, Sabotage sabotage, bool trace) {
  return Simulation(seed, sabotage, trace).Run();
}

}  // namespace jobtracker::faults
