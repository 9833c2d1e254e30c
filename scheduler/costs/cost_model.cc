#include "scheduler/costs/cost_model.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace jobtracker {
namespace {

// A remote attempt tells the pace only through a slowdown that may be wrong.
constexpr double kWeightOfRemoteTime = 0.05;
// How far one attempt moves the cluster's length share towards its job's.
constexpr double kLengthShareGain = 0.02;
// Other programs' maps say little about maps that are many times as long.
constexpr double kFurthestExtrapolation = 10;

// Until one kind of remote read has been seen, it is taken to move with the
// other: leaving the rack adds this many times as much as staying in it.
constexpr double kOffRackOverRackLocal = 2;
// No number of attempts makes the model surer than this many do.
constexpr int64_t kMostEvidence = 12;
// How many attempts a slowdown from a wider source counts for. The settings and
// the cluster say little about one program, and a program more about its job.
constexpr double kWeightOfOtherPrograms = 0.2;
constexpr double kWeightOfOwnProgram = 1;
// If maps' times vary this much anyway, the wider source counts one more.
constexpr double kSpreadWorthOneAttempt = 0.3;

// A remote map that is this many times quicker than expected calls for trials.
constexpr double kFarCheaper = 2;

double SecondsOf(const Observation& observation) {
  return ToSeconds(std::max(observation.time, Duration(1)));
}

double WeightOf(int64_t attempts) {
  return static_cast<double>(std::min(attempts, kMostEvidence));
}

// Moves `usual` towards what `reads` say, the further the more they rest on.
double Blend(double usual, const RemoteReads& reads, double weight_of_usual) {
  const double weight = WeightOf(reads.attempts());
  return std::max(1.0, usual + (reads.slowdown() - usual) * weight /
                                   (weight + weight_of_usual));
}

Slowdown Refine(const Slowdown& usual, const Experience& experience,
                double weight_of_usual) {
  if (experience.rack_local.attempts() + experience.off_rack.attempts() == 0)
    return usual;
  const auto shift = [&](Locality locality) {
    return Blend(usual.At(locality), experience.reads(locality),
                 weight_of_usual) -
           usual.At(locality);
  };
  return {Blend(usual.rack_local +
                    shift(Locality::kOffRack) / kOffRackOverRackLocal,
                experience.rack_local, weight_of_usual),
          Blend(usual.off_rack +
                    shift(Locality::kRackLocal) * kOffRackOverRackLocal,
                experience.off_rack, weight_of_usual)};
}

}  // namespace

JobCosts CostModel::Open(const std::string& program, double mean_length,
                         Time now) {
  JobCosts job;
  job.mean_length_ = mean_length;
  job.number_ = ++jobs_opened_;
  if (program.empty()) return job;
  std::shared_ptr<Program>& known = programs_[program];
  if (known == nullptr) known = std::make_shared<Program>();
  known->last_run = now;
  job.program_ = known;
  return job;
}

absl::InlinedVector<Experience*, 3> CostModel::ExperiencesOf(JobCosts& job) {
  if (job.program_ == nullptr) return {&job.own_, &cluster_};
  return {&job.own_, job.program_.get(), &cluster_};
}

void CostModel::Learn(JobCosts& job, const Observation& observation) {
  double slowdown = 1;
  if (IsRemote(observation.locality)) {
    const Forecast forecast = ForecastFor(job);
    slowdown = forecast.slowdown.At(observation.locality);
    LearnSlowdown(job, observation, forecast);
  }
  if (observation.has_finished()) LearnPace(job, observation, slowdown);
  if (observation.read.bytes > 0) LearnReadSpeed(observation);
}

void CostModel::LearnReadSpeed(const Observation& observation) {
  const InputRead& read = observation.read;
  if (observation.locality == Locality::kNodeLocal) node_local_speed_.Add(read);
  if (observation.locality == Locality::kRackLocal) rack_local_speed_.Add(read);
  if (observation.locality == Locality::kOffRack) off_rack_speed_.Add(read);
}

void CostModel::LearnSlowdown(JobCosts& job, const Observation& observation,
                              const Forecast& forecast) {
  const std::optional<double> slowdown =
      SlowdownShownBy(observation, job, forecast);
  if (slowdown || observation.status != Observation::Status::kRunning) {
    for (Experience* experience : ExperiencesOf(job)) {
      experience->trials.CountRemoteMap();
    }
  }
  if (!slowdown) return;
  const bool is_far_cheaper =
      *slowdown * std::max(kFarCheaper, MostByChance(forecast.spread)) <
      forecast.slowdown.At(observation.locality);
  for (Experience* experience : ExperiencesOf(job)) {
    RemoteReads& reads = experience->reads(observation.locality);
    if (experience == &cluster_) {
      reads.AddVoteOfJob(job.number_,
                         job.own_.reads(observation.locality).slowdown());
    } else {
      reads.AddVoteOfHost(observation.host, *slowdown, forecast.spread);
    }
    if (observation.has_finished()) reads.CountFinishedAttempt();
    if (is_far_cheaper) experience->trials.remote_maps = 0;
  }
}

// Nothing if the attempt does not tell.
std::optional<double> CostModel::SlowdownShownBy(const Observation& observation,
                                                 const JobCosts& job,
                                                 const Forecast& forecast) {
  const double time = SecondsOf(observation);
  const double believed = forecast.slowdown.At(observation.locality);
  const bool knows_time_on_data =
      job.own_.local_attempts > 0 ||
      (job.program_ && job.program_->local_attempts > 0);
  if (knows_time_on_data) {
    const double slowdown =
        time / ToSeconds(forecast.Expected(observation.length));
    const bool is_overdue = slowdown > believed * MostByChance(forecast.spread);
    return observation.has_finished() || is_overdue ? std::optional(slowdown)
                                                    : std::nullopt;
  }
  if (!observation.has_finished() || observation.read.bytes == 0) {
    return std::nullopt;
  }
  // There is nothing to compare it with, but reading can have added no more
  // than the time that it took.
  const double most =
      time / std::max(time - ToSeconds(observation.read.wait), 1e-3);
  return most < believed ? std::optional(most) : std::nullopt;
}

// `slowdown` is what was expected where the attempt ran.
void CostModel::LearnPace(JobCosts& job, const Observation& observation,
                          double slowdown) {
  const bool is_remote = IsRemote(observation.locality);
  const double on_data = SecondsOf(observation) / slowdown;
  const double usual_share = UsualLengthShare(job);
  for (Experience* experience : ExperiencesOf(job)) {
    experience->pace.Add(observation.length, on_data,
                         is_remote ? kWeightOfRemoteTime : 1, usual_share);
    ++experience->attempts;
    if (!is_remote) ++experience->local_attempts;
  }
  length_share_ += kLengthShareGain *
                   (job.own_.pace.LengthShare(length_share_) - length_share_);
}

double CostModel::UsualLengthShare(const JobCosts& job) const {
  return job.program_ ? job.program_->pace.LengthShare(length_share_)
                      : length_share_;
}

Forecast CostModel::ForecastFor(const JobCosts& job, double stretch) const {
  const Program* program = job.program_.get();
  Forecast forecast;
  forecast.spread = cluster_.pace.Spread(forecast.spread);
  if (program != nullptr) {
    forecast.spread = program->pace.Spread(forecast.spread);
  }
  forecast.spread = job.own_.pace.Spread(forecast.spread);

  // A point on the line: a map of this length takes that long.
  const double share = job.own_.pace.LengthShare(UsualLengthShare(job));
  double length = job.mean_length_;
  double seconds = forecast.fixed_seconds;
  // If the job's remote maps could overrule its program's local ones, they
  // would confirm whatever slowdown is believed.
  if (job.own_.local_attempts > 0 ||
      (job.own_.attempts > 0 && !(program && program->local_attempts > 0))) {
    length = job.own_.pace.mean_length;
    seconds = job.own_.pace.mean_seconds;
  } else if (program != nullptr && program->attempts > 0) {
    seconds = program->pace.Seconds(length, share);
  } else if (cluster_.attempts > 0) {
    const Pace& pace = cluster_.pace;
    seconds = std::clamp(pace.Seconds(length, pace.LengthShare(share)),
                         pace.mean_seconds / kFurthestExtrapolation,
                         pace.mean_seconds * kFurthestExtrapolation);
  }
  seconds *= stretch;
  forecast.fixed_seconds = length < 1 ? seconds : seconds * (1 - share);
  forecast.seconds_per_byte = length < 1 ? 0 : seconds * share / length;
  forecast.slowdown = SlowdownFor(job, forecast);
  return forecast;
}

// Where workers have measured reads, a job's slowdown follows from how long its
// maps take anyway. That beats `usual`, which comes from other programs.
Slowdown CostModel::SlowdownByReadSpeed(Slowdown usual, double length,
                                        const Forecast& forecast) const {
  const auto slowdown_at = [&](const ReadSpeed& speed, double otherwise) {
    if (length < 1 || !speed.is_known()) return otherwise;
    const double added =
        speed.SecondsFor(length) - node_local_speed_.SecondsFor(length);
    return 1 + std::max(0.0, added) / ToSeconds(forecast.Expected(length));
  };
  return {slowdown_at(rack_local_speed_, usual.rack_local),
          slowdown_at(off_rack_speed_, usual.off_rack)};
}

Slowdown CostModel::SlowdownFor(const JobCosts& job,
                                const Forecast& forecast) const {
  const double noise = std::pow(forecast.spread / kSpreadWorthOneAttempt, 2);
  Slowdown slowdown = SlowdownByReadSpeed(
      Refine(first_belief_, cluster_, noise + kWeightOfOtherPrograms),
      job.mean_length_, forecast);
  if (job.program_) {
    slowdown = Refine(slowdown, *job.program_, noise + kWeightOfOtherPrograms);
  }
  return Refine(slowdown, job.own_, noise + kWeightOfOwnProgram);
}

LearnedCosts CostModel::Describe(const JobCosts& job) const {
  const auto count = [&](auto attempts_in) -> LearnedCosts::Attempts {
    return {attempts_in(job.own_),
            job.program_ ? attempts_in(*job.program_) : 0,
            attempts_in(cluster_)};
  };
  const Forecast forecast = ForecastFor(job);
  return {forecast.fixed_seconds,
          forecast.seconds_per_byte,
          forecast.slowdown,
          count([](const Experience& e) { return e.attempts; }),
          count([](const Experience& e) { return e.rack_local.attempts(); }),
          count([](const Experience& e) { return e.off_rack.attempts(); })};
}

Duration CostModel::TypicalTime() const {
  Forecast typical;
  if (cluster_.attempts > 0) typical.fixed_seconds = cluster_.pace.mean_seconds;
  return typical.Expected(0);
}

void CostModel::NoteWait(JobCosts& job, Duration wait) {
  for (Experience* experience : ExperiencesOf(job)) {
    experience->trials.waited += wait;
  }
}

void CostModel::NoteRemoteLaunch(JobCosts& job) {
  for (Experience* experience : ExperiencesOf(job)) {
    experience->trials.waited = {};
  }
}

bool CostModel::IsWorthATrial(const JobCosts& job, double loss,
                              double waiting) const {
  const Program* program = job.program_.get();
  if (program != nullptr && program->trials.Allows(loss, waiting)) return true;
  // Programs that each run only once would never wait long enough alone.
  return (program == nullptr || program->trials.remote_maps == 0) &&
         cluster_.trials.Allows(loss, waiting);
}

std::shared_ptr<const Program> CostModel::FindProgram(
    const std::string& name) const {
  const auto found = programs_.find(name);
  return found == programs_.end() ? nullptr : found->second;
}

void CostModel::RestoreProgram(const std::string& name, Program program) {
  programs_[name] = std::make_shared<Program>(std::move(program));
}

std::optional<std::string> CostModel::ForgetOldProgram() {
  if (programs_.size() <= kMostPrograms) return std::nullopt;
  const auto oldest = std::ranges::min_element(
      programs_, {}, [](const auto& entry) { return entry.second->last_run; });
  return programs_.extract(oldest).key();
}

}  // namespace jobtracker
