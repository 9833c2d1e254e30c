#include "scheduler/sim/simulator.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "base/status.h"
#include "scheduler/scheduler.h"
#include "splitmeta/split_writer.h"

namespace jobtracker::sim {
namespace {

// Simulated workers send a heartbeat only when something has happened.
constexpr Duration kNoExpiry = std::chrono::years(10'000);
// With nothing running or to come, this long without a launch means never.
constexpr Duration kStuckAfter = std::chrono::hours(24);

SchedulerConfig ConfigFor(const Scenario& scenario) {
  SchedulerConfig config = scenario.config;
  config.worker_expiry = kNoExpiry;
  for (const Scenario::Host& host : scenario.hosts) {
    config.rack_of_host[host.name] = host.rack;
  }
  return config;
}

// Goes through the real file format, as a submitted job does.
absl::StatusOr<JobSplitMetaInfo> SplitsOf(const Scenario::Job& job) {
  SplitWriter writer(SIZE_MAX);
  const InputSplit record = {.ranges = {{}}};
  for (const Scenario::Split& split : job.splits) {
    writer.Add(record, split.length, split.locations);
  }
  return ReadSplitMetaInfo(std::move(writer).Finish().meta_info, "");
}

class Simulator {
 public:
  explicit Simulator(const Scenario& scenario)
      : scenario_(scenario),
        scheduler_(ConfigFor(scenario), 1, Time()),
        workers_(scenario.hosts.size()),
        submit_order_(scenario.jobs.size()) {
    outcome_.jobs.resize(scenario.jobs.size());
    std::iota(submit_order_.begin(), submit_order_.end(), 0);
    std::ranges::stable_sort(submit_order_, {}, [&](size_t job) {
      return scenario.jobs[job].submit;
    });
    for (size_t host = 0; host < scenario.hosts.size(); ++host) {
      const Scenario::Host& entry = scenario.hosts[host];
      rack_of_[entry.name] = entry.rack;
      if (entry.map_slots + entry.reduce_slots == 0) continue;
      scheduler_.AddWorker({.session = host,
                            .worker_id = entry.name,
                            .host = entry.name,
                            .map_slots = entry.map_slots,
                            .reduce_slots = entry.reduce_slots,
                            .enforcement = Enforcement::kCgroup,
                            .offered = entry.offered,
                            .labels = entry.labels});
      reporting_hosts_.insert(host);
      if (entry.dies != kNever) deaths_.emplace(entry.dies, host);
    }
  }

  absl::StatusOr<Outcome> Run(
      const std::function<absl::Status(const Cluster&)>& observe) && {
    Time last_event = now_;
    while (true) {
      scheduler_.SetTime(now_);
      if (NextEvent() == now_) last_event = now_;
      RETURN_IF_ERROR(ApplyEvents());
      const Time wake = Settle();
      if (observe) RETURN_IF_ERROR(observe(scheduler_.cluster()));
      const auto& jobs = scheduler_.cluster().jobs();
      if (jobs.empty() && submitted_ == submit_order_.size()) break;
      if (NextEvent() == kNever && wake > last_event + kStuckAfter) {
        return Invalid(
            "job '", jobs.begin()->second->job().settings().name,
            "' can never end: no host has the slots, memory, resources and "
            "labels that its tasks need, or its queue has no room for one");
      }
      now_ = std::min(NextEvent(), wake);
    }
    return std::move(outcome_);
  }

 private:
  struct SimulatedWorker {
    int64_t sequence = 0;
    // Indexes into `outcome_.attempts`.
    std::map<AttemptId, size_t> attempts;
  };

  Time NextEvent() const {
    Time next = kNever;
    if (submitted_ < submit_order_.size()) {
      next = scenario_.jobs[submit_order_[submitted_]].submit;
    }
    if (!ends_.empty()) next = std::min(next, ends_.begin()->first);
    if (!deaths_.empty()) next = std::min(next, deaths_.begin()->first);
    return next;
  }

  absl::Status ApplyEvents() {
    while (!ends_.empty() && ends_.begin()->first <= now_) {
      const size_t index = ends_.begin()->second;
      const SimulatedAttempt& attempt = outcome_.attempts[index];
      End(index, scenario_.hosts[attempt.host].fails || attempt.is_out_of_memory
                     ? AttemptState::kFailed
                     : AttemptState::kSucceeded);
    }
    for (; !deaths_.empty() && deaths_.begin()->first <= now_;
         deaths_.erase(deaths_.begin())) {
      const size_t host = deaths_.begin()->second;
      for (const auto& [id, index] : workers_[host].attempts) {
        End(index, AttemptState::kKilled);
      }
      SendHeartbeats();
      scheduler_.RemoveWorker(host, "its host died");
    }
    for (; submitted_ < submit_order_.size() &&
           scenario_.jobs[submit_order_[submitted_]].submit <= now_;
         ++submitted_) {
      const Scenario::Job& job = scenario_.jobs[submit_order_[submitted_]];
      RETURN_IF_ERROR(
          Annotate(absl::StrCat("job '", job.settings.name, "'"), Submit(job)));
    }
    return absl::OkStatus();
  }

  absl::Status Submit(const Scenario::Job& job) {
    ASSIGN_OR_RETURN(JobSplitMetaInfo splits, SplitsOf(job));
    ASSIGN_OR_RETURN(
        std::unique_ptr<JobInProgress> built,
        JobInProgress::Create({0, static_cast<int32_t>(submitted_)}, "",
                              job.settings, std::move(splits),
                              JobPast::OfNewJob(1, now_)));
    return scheduler_.AddJob(std::move(built));
  }

  // Exchanges heartbeats and orders until nothing more happens at this instant.
  // Returns when the scheduler wants to be called again.
  Time Settle() {
    while (true) {
      SendHeartbeats();
      Store();
      FinishFetching();
      const Time wake = scheduler_.Schedule();
      for (const SessionId host : scheduler_.TakeWorkersToNotify()) Obey(host);
      if (reporting_hosts_.empty() && !scheduler_.HasChanges() && wake > now_)
        return wake;
    }
  }

  void SendHeartbeats() {
    for (const size_t host : std::exchange(reporting_hosts_, {})) {
      SimulatedWorker& worker = workers_[host];
      Heartbeat heartbeat = {.session = host, .sequence = ++worker.sequence};
      for (const auto& [id, index] : worker.attempts) {
        const bool has_fetched =
            id.task.type == TaskType::kReduce && !fetching_.contains(index);
        const SimulatedAttempt& attempt = outcome_.attempts[index];
        heartbeat.reports.push_back(
            {.id = id,
             .state = attempt.state,
             .progress = has_fetched ? 0.5F : 0,
             .out_of_memory = attempt.is_out_of_memory});
      }
      scheduler_.OnHeartbeat(std::move(heartbeat));
      for (const auto& [id, index] : worker.attempts) {
        TakeVerdict(id, outcome_.attempts[index]);
      }
      // The store is instant here, so results need not wait to be acknowledged.
      std::erase_if(worker.attempts, [this](const auto& entry) {
        return IsFinal(outcome_.attempts[entry.second].state);
      });
    }
  }

  // An attempt that is tried again with more memory counts as killed.
  void TakeVerdict(const AttemptId& id, SimulatedAttempt& attempt) const {
    if (!attempt.is_out_of_memory || !IsFinal(attempt.state)) return;
    if (const JobInProgress* job = scheduler_.cluster().FindJob(id.task.job)) {
      attempt.state = job->FindAttempt(id)->state;
    }
  }

  void Store() {
    if (!scheduler_.HasChanges()) return;
    for (const auto& job :
         scheduler_.OnStored(scheduler_.TakeChanges().batch)) {
      outcome_.jobs[submit_order_[job->id().number]] = {
          now_ - job->lifecycle().submit_time, job->lifecycle().state};
    }
  }

  void Obey(size_t host) {
    const Orders orders = OrdersFor(scheduler_.cluster(), host);
    std::map<AttemptId, size_t>& attempts = workers_[host].attempts;
    for (const AttemptId& id : orders.kills) {
      if (attempts.contains(id)) End(attempts[id], AttemptState::kKilled);
    }
    for (const Orders::Launch& launch : orders.launches) {
      if (!attempts.contains(launch.id))
        attempts[launch.id] = Start(launch.id, host);
    }
    if (orders.urgent) reporting_hosts_.insert(host);
  }

  // Fetching takes no time, and happens when the last map has finished.
  void FinishFetching() {
    std::erase_if(fetching_, [this](const auto& entry) {
      const auto& [index, id] = entry;
      const JobInProgress* found = scheduler_.cluster().FindJob(id);
      if (found == nullptr || found->lifecycle().outcome) return true;
      const Stage& maps = found->maps();
      for (size_t cursor = 0;
           maps.unfinished() == 0 && cursor < maps.finished_tasks().size();) {
        cursor = scheduler_.ListMapOutputs(id, cursor)->cursor;
      }
      if (maps.unfinished() > 0) return false;
      const SimulatedAttempt& attempt = outcome_.attempts[index];
      EndAfter(index, scenario_.jobs[attempt.job].reduces[attempt.split]);
      reporting_hosts_.insert(attempt.host);
      return true;
    });
  }

  size_t Start(const AttemptId& id, size_t host) {
    const size_t job = submit_order_[id.task.job.number];
    const size_t index = outcome_.attempts.size();
    SimulatedAttempt& attempt = outcome_.attempts.emplace_back(
        SimulatedAttempt{job, id.task.index, host, now_});
    attempt.is_reduce = id.task.type == TaskType::kReduce;
    attempt.memory_limit = scheduler_.cluster()
                               .FindJob(id.task.job)
                               ->FindAttempt(id)
                               ->memory_limit;
    if (attempt.is_reduce) {
      fetching_.emplace(index, id.task.job);
      return index;
    }
    const Scenario::Split& split = scenario_.jobs[job].splits[id.task.index];
    attempt.locality = LocalityOf(split, scenario_.hosts[host]);
    attempt.is_out_of_memory =
        attempt.memory_limit > 0 && split.peak_memory > attempt.memory_limit;
    EndAfter(index, split.duration / (attempt.is_out_of_memory ? 2 : 1));
    return index;
  }

  // `duration` is what the work takes on its data, on an ordinary host.
  void EndAfter(size_t index, Duration duration) {
    SimulatedAttempt& attempt = outcome_.attempts[index];
    const Scenario::Host& machine = scenario_.hosts[attempt.host];
    const Slowdown slowdown = scenario_.jobs[attempt.job].slowdown.value_or(
        scenario_.config.slowdown);
    const double factor = slowdown.At(attempt.locality) * machine.slow_factor *
                          (machine.fails ? 0.1 : 1);
    attempt.end = now_ + std::chrono::round<Duration>(duration * factor);
    ends_.emplace(attempt.end, index);
  }

  void End(size_t index, AttemptState state) {
    SimulatedAttempt& attempt = outcome_.attempts[index];
    if (IsFinal(attempt.state)) return;
    ends_.erase({attempt.end, index});
    fetching_.erase(index);
    attempt.end = now_;
    attempt.state = state;
    reporting_hosts_.insert(attempt.host);
  }

  // From the scenario, not from what the scheduler believes.
  Locality LocalityOf(const Scenario::Split& split,
                      const Scenario::Host& host) const {
    if (split.locations.empty()) return Locality::kNone;
    Locality locality = Locality::kOffRack;
    for (const std::string& holder : split.locations) {
      if (holder == host.name) return Locality::kNodeLocal;
      const auto rack = rack_of_.find(holder);
      if (!host.rack.empty() && rack != rack_of_.end() &&
          rack->second == host.rack) {
        locality = Locality::kRackLocal;
      }
    }
    return locality;
  }

  const Scenario& scenario_;
  Scheduler scheduler_;
  Time now_;
  Outcome outcome_;
  std::map<std::string, std::string> rack_of_;

  std::vector<SimulatedWorker> workers_;
  // The hosts that have a heartbeat to send.
  std::set<size_t> reporting_hosts_;
  std::vector<size_t> submit_order_;
  size_t submitted_ = 0;
  std::set<std::pair<Time, size_t>> ends_;
  // Reduces that wait for maps.
  std::map<size_t, JobId> fetching_;
  std::set<std::pair<Time, size_t>> deaths_;
};

std::map<std::string, double> ResourceUtilization(const Scenario& scenario,
                                                  const Outcome& outcome,
                                                  Time first, Time last) {
  using Totals = std::map<std::string, double>;
  const auto add = [](Totals& totals, const Allotment& held, Duration time) {
    UnitCounts amounts = held.units;
    amounts["memory"] = held.memory;
    for (const auto& [name, amount] : amounts) {
      totals[name] += static_cast<double>(amount) * ToSeconds(time);
    }
  };
  Totals offered;
  for (const Scenario::Host& host : scenario.hosts) {
    add(offered, host.offered, std::clamp(host.dies, first, last) - first);
  }
  Totals used;
  for (const SimulatedAttempt& attempt : outcome.attempts) {
    Allotment held = {attempt.memory_limit};
    if (!attempt.is_reduce) {
      held.units = scenario.jobs[attempt.job].settings.per_map.units;
    }
    add(used, held, attempt.end - attempt.start);
  }
  Totals shares;
  for (const auto& [name, all] : offered) {
    if (all > 0) shares[name] = used[name] / all;
  }
  return shares;
}

}  // namespace

absl::StatusOr<Outcome> Simulate(
    const Scenario& scenario,
    const std::function<absl::Status(const Cluster&)>& observe) {
  return Simulator(scenario).Run(observe);
}

Summary Summarize(const Scenario& scenario, const Outcome& outcome) {
  Summary summary;
  if (outcome.jobs.empty()) return summary;
  std::vector<Duration> times;
  Time first = kNever;
  Time last;
  for (size_t i = 0; i < outcome.jobs.size(); ++i) {
    times.push_back(outcome.jobs[i].time);
    first = std::min(first, scenario.jobs[i].submit);
    last = std::max(last, scenario.jobs[i].submit + times.back());
    if (outcome.jobs[i].state != JobState::kSucceeded) ++summary.failed_jobs;
  }
  std::ranges::sort(times);
  summary.mean_job_time =
      std::reduce(times.begin(), times.end()) / std::ssize(times);
  summary.median_job_time =
      (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  summary.longest_job_time = times.back();
  summary.makespan = last - first;
  summary.resource_utilization =
      ResourceUtilization(scenario, outcome, first, last);

  double capacity = 0;
  for (const Scenario::Host& host : scenario.hosts) {
    capacity +=
        host.map_slots * ToSeconds(std::clamp(host.dies, first, last) - first);
  }
  const double one =
      1 / static_cast<double>(std::ranges::count(outcome.attempts, false,
                                                 &SimulatedAttempt::is_reduce));
  for (const SimulatedAttempt& attempt : outcome.attempts) {
    if (attempt.locality == Locality::kNodeLocal) summary.node_local += one;
    if (attempt.locality == Locality::kRackLocal) summary.rack_local += one;
    if (attempt.locality == Locality::kOffRack) summary.off_rack += one;
    if (capacity == 0 || attempt.is_reduce) continue;
    const double share = ToSeconds(attempt.end - attempt.start) *
                         scenario.jobs[attempt.job].settings.slots_per_map /
                         capacity;
    summary.utilization += share;
    if (attempt.state != AttemptState::kSucceeded) summary.wasted += share;
  }
  return summary;
}

}  // namespace jobtracker::sim
