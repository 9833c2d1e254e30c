// The part of Cluster that feeds the cost model and asks it.

#include <algorithm>

#include "scheduler/cluster/cluster.h"

namespace jobtracker {
namespace {

// A program is stored when one of its jobs ends, and after this many maps.
constexpr int kMapsBetweenSaves = 16;

constexpr Duration kSpeculationInterval = std::chrono::seconds(1);
// If a stage has maps away from their data that take more than this many times
// as long there, a slot on their data should not stand empty for a second.
constexpr double kSlowdownWorthHaste = 2;
constexpr Duration kShortestSpeculationInterval = std::chrono::milliseconds(50);

}  // namespace

Forecast Cluster::ForecastFor(const ScheduledStage& stage) const {
  const Forecast forecast = costs_.ForecastFor(stage.costs());
  const AttemptLog::AttemptSet& live = stage.job().attempts().live();
  if (stage.costs().own().attempts > 0 || live.empty()) return forecast;

  // None of its maps has finished. If the first has run for long already, they
  // take longer than other jobs' maps suggest.
  const Attempt& first = live.At(0);
  if (StageKindOf(first.id.task) != stage.kind()) return forecast;
  const Duration elapsed = now_ - first.start;
  const Duration expected = forecast.Expected(
      stage.task(first.id.task.index).length(), first.locality);
  const Duration likely = elapsed + forecast.Remaining(expected, elapsed);
  return likely <= expected
             ? forecast
             : costs_.ForecastFor(stage.costs(),
                                  ToSeconds(likely) / ToSeconds(expected));
}

Duration Cluster::SpeculationInterval(const ScheduledStage& stage) const {
  const auto& launches = stage.stage().statistics().launches;
  const Forecast forecast = costs_.ForecastFor(stage.costs());
  for (const Locality locality : {Locality::kRackLocal, Locality::kOffRack}) {
    if (launches[static_cast<size_t>(locality)] > 0 &&
        forecast.slowdown.At(locality) > kSlowdownWorthHaste) {
      return std::clamp(
          FromForecast(stage.costs().own().pace.mean_seconds / 10),
          kShortestSpeculationInterval, kSpeculationInterval);
    }
  }
  return kSpeculationInterval;
}

void Cluster::EndLocalityWait(ScheduledStage& stage) {
  LocalityWait& wait = stage.locality_wait();
  // No trial could have spared a pinned map its wait.
  if (wait.since() && !stage.is_pinned()) {
    costs_.NoteWait(stage.costs_, now_ - *wait.since());
  }
  wait.End();
}

void Cluster::OpenCosts(ScheduledJob& job) {
  ScheduledStage& maps = job.stage(StageKind::kMap);
  const double length =
      std::max(0.0, static_cast<double>(job.job().input_length()));
  maps.costs_ = costs_.Open(job.job().settings().program,
                            std::min(length / std::max(1, maps.stage().size()),
                                     TaskInProgress::kMostLength),
                            now_);
  while (const std::optional<std::string> name = costs_.ForgetOldProgram()) {
    changes_.SaveProgram(*name, nullptr);
  }
}

void Cluster::CloseCosts(ScheduledJob& job) {
  if (job.job().lifecycle().costs) return;
  job.job_->KeepCosts(costs_.Describe(job.stage(StageKind::kMap).costs()));
  SaveProgramOf(job.job());
}

void Cluster::SaveProgramOf(const JobInProgress& job) {
  const std::string& name = job.settings().program;
  if (std::shared_ptr<const Program> program = costs_.FindProgram(name)) {
    changes_.SaveProgram(name, std::move(program));
  }
}

void Cluster::LearnFrom(ScheduledStage& stage, const Attempt& attempt,
                        HostId host, Observation::Status status) {
  const bool has_finished = status == Observation::Status::kFinished;
  // An unfinished map can only show that a remote read is slower than believed.
  if (!stage.stage().reads_splits() ||
      !(has_finished || IsRemote(attempt.locality))) {
    return;
  }
  costs_.Learn(stage.costs_,
               {.length = stage.task(attempt.id.task.index).length(),
                .time = now_ - attempt.start,
                .locality = attempt.locality,
                .host = host,
                .read = attempt.read,
                .status = status});
  if (has_finished && stage.costs().own().attempts % kMapsBetweenSaves == 0) {
    SaveProgramOf(stage.job());
  }
}

}  // namespace jobtracker
