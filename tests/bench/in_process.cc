// The parser and the scheduler, with no network and no store.

#include <benchmark/benchmark.h>

#include <memory>
#include <vector>

#include "scheduler/scheduler.h"
#include "server/store/job_spec.h"
#include "tests/bench/workload.h"

namespace jobtracker::bench {
namespace {

constexpr int kWorkers = 4000;

std::unique_ptr<JobInProgress> Build(int number, const SplitFiles& files) {
  v1::JobSpec spec;
  spec.set_speculate_maps(false);
  return BuildJob({1, number}, spec, files.meta_info, JobPast::OfNewJob(1))
      .value();
}

// Workers that take turns, and whose tasks finish by their next heartbeat.
class Workers {
 public:
  Workers(int jobs, const SplitFiles& files) {
    for (int i = 0; i < kWorkers; ++i) {
      scheduler_.AddWorker({.session = SessionId{1} + i,
                            .worker_id = HostName(i),
                            .host = HostName(i),
                            .rack = RackName(i),
                            .map_slots = kSlotsPerWorker});
    }
    for (int number = 1; number <= jobs; ++number) {
      if (!scheduler_.AddJob(Build(number, files)).ok()) std::abort();
    }
    scheduler_.OnStored(scheduler_.TakeChanges().batch);
  }

  // One heartbeat, and a round of scheduling. Returns how many tasks it got.
  int64_t Beat() {
    const size_t worker = beats_++ % kWorkers;
    scheduler_.SetTime(FromMillis(beats_ / 10));
    scheduler_.OnHeartbeat(
        {worker + 1, beats_, {}, std::move(results_[worker])});
    scheduler_.Schedule();
    scheduler_.TakeWorkersToNotify();
    const Orders orders = OrdersFor(scheduler_.cluster(), worker + 1);
    results_[worker].clear();
    results_[worker].reserve(orders.launches.size());
    for (const Orders::Launch& launch : orders.launches)
      results_[worker].push_back(
          {.id = launch.id, .state = AttemptState::kSucceeded});
    scheduler_.OnStored(scheduler_.TakeChanges().batch);
    return std::ssize(orders.launches);
  }

 private:
  Scheduler scheduler_{{}, 1, Time()};
  std::vector<std::vector<AttemptReport>> results_{kWorkers};
  int64_t beats_ = 0;
};

void BuildTasks(benchmark::State& state) {
  const SplitFiles files = RandomSplits(state.range(0), kWorkers);
  Scheduler scheduler({}, 1, Time());
  const JobId id = {1, 1};
  while (state.KeepRunning()) {
    // The job is not whole until the scheduler has bound its hosts.
    if (!scheduler.AddJob(Build(id.number, files)).ok() ||
        !scheduler.KillJob(id, "").ok()) {
      std::abort();
    }
    scheduler.OnStored(scheduler.TakeChanges().batch);
  }
}
BENCHMARK(BuildTasks)
    ->Arg(100'000)
    ->Arg(1'000'000)
    ->Unit(benchmark::kMillisecond);

// From the job's first task to its last.
void AssignAll(benchmark::State& state) {
  const SplitFiles files = RandomSplits(state.range(0), kWorkers);
  while (state.KeepRunning()) {
    state.PauseTiming();
    auto workers = std::make_unique<Workers>(1, files);
    state.ResumeTiming();
    for (int64_t left = state.range(0); left > 0;) left -= workers->Beat();
    state.PauseTiming();
    workers.reset();
    state.ResumeTiming();
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(AssignAll)->Arg(100'000)->Arg(1'000'000)->Unit(
    benchmark::kMillisecond);

// Of so many jobs, each of so many splits, once all slots are full. The last
// argument is whether the splits' lengths differ.
void OneHeartbeat(benchmark::State& state) {
  Workers workers(static_cast<int>(state.range(0)),
                  RandomSplits(state.range(1), kWorkers, state.range(2) != 0));
  for (int i = 0; i < 2 * kWorkers; ++i) workers.Beat();
  int64_t assigned = 0;
  while (state.KeepRunning()) assigned += workers.Beat();
  state.SetItemsProcessed(assigned);
}
BENCHMARK(OneHeartbeat)
    ->Args({1, 1'000'000, 0})
    ->Args({1, 10'000'000, 0})
    ->Args({1, 1'000'000, 1})
    ->Args({1, 10'000'000, 1})
    ->Args({100, 10'000, 0})
    ->Args({1000, 1000, 0})
    ->Args({10'000, 1000, 0})
    ->Iterations(4000)
    ->Unit(benchmark::kMicrosecond);

}  // namespace

}  // namespace jobtracker::bench

BENCHMARK_MAIN();
