#ifndef SCHEDULER_COSTS_COST_MODEL_H_
#define SCHEDULER_COSTS_COST_MODEL_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/container/btree_map.h"
#include "absl/container/inlined_vector.h"
#include "base/time.h"
#include "scheduler/config.h"
#include "scheduler/costs/experience.h"
#include "scheduler/costs/forecast.h"
#include "scheduler/costs/learned_costs.h"
#include "scheduler/costs/read_speed.h"
#include "scheduler/types.h"

namespace jobtracker {

// What one attempt at a map has shown.
struct Observation {
  // One that has not finished would need longer than `time`.
  enum class Status : uint8_t { kRunning, kStopped, kFinished };

  double length = 0;
  Duration time{};
  Locality locality = Locality::kNone;
  HostId host = 0;
  InputRead read;
  Status status = Status::kFinished;

  bool has_finished() const { return status == Status::kFinished; }
};

// A job's part of the cost model. Only the model changes it.
class JobCosts {
 public:
  const Experience& own() const { return own_; }
  // Whether a map of this job, or of its program, has finished.
  bool has_timed_a_map() const {
    return own_.attempts > 0 || (program_ && program_->attempts > 0);
  }

 private:
  friend class CostModel;

  int32_t number_ = 0;
  double mean_length_ = 0;
  Experience own_;
  // Null if the job's program is not known.
  std::shared_ptr<Program> program_;
};

// Learns how long maps take, and what it adds to run them away from their data.
// It goes by a job's own attempts; as far as those do not tell, by its
// program's; then by the cluster's; and last by the settings.
//
// It knows nothing of workers, tasks or policies. No call's cost grows with the
// number of jobs or attempts.
class CostModel {
 public:
  static constexpr size_t kMostPrograms = 1000;

  void SetFirstBelief(const Slowdown& slowdown) { first_belief_ = slowdown; }

  // For a job whose splits have this mean length. `program` may be empty.
  JobCosts Open(const std::string& program, double mean_length, Time now);
  void Learn(JobCosts& job, const Observation& observation);

  // `stretch` is for a caller that can see the maps take that many times as
  // long as the model has had a chance to learn.
  Forecast ForecastFor(const JobCosts& job, double stretch = 1) const;
  LearnedCosts Describe(const JobCosts& job) const;
  // Of the cluster's recent maps, on their data.
  Duration TypicalTime() const;

  // See TrialBudget.
  void NoteWait(JobCosts& job, Duration wait);
  void NoteRemoteLaunch(JobCosts& job);
  // `loss` is what the trial would cost if the forecast is right, and `waiting`
  // is a wait that NoteWait has not yet been told. Both are in seconds.
  bool IsWorthATrial(const JobCosts& job, double loss, double waiting) const;

  // Null if it is unknown.
  std::shared_ptr<const Program> FindProgram(const std::string& name) const;
  void RestoreProgram(const std::string& name, Program program);
  // If it knows more than kMostPrograms, it forgets the one that has not run
  // for longest, and returns its name.
  std::optional<std::string> ForgetOldProgram();

 private:
  // The job's own, its program's if it has one, and the cluster's.
  absl::InlinedVector<Experience*, 3> ExperiencesOf(JobCosts& job);
  double UsualLengthShare(const JobCosts& job) const;
  // These two take a forecast that has all but its slowdown.
  Slowdown SlowdownFor(const JobCosts& job, const Forecast& forecast) const;
  Slowdown SlowdownByReadSpeed(Slowdown usual, double length,
                               const Forecast& forecast) const;
  static std::optional<double> SlowdownShownBy(const Observation& observation,
                                               const JobCosts& job,
                                               const Forecast& forecast);
  void LearnSlowdown(JobCosts& job, const Observation& observation,
                     const Forecast& forecast);
  void LearnReadSpeed(const Observation& observation);
  void LearnPace(JobCosts& job, const Observation& observation,
                 double slowdown);

  Slowdown first_belief_;
  int32_t jobs_opened_ = 0;
  Experience cluster_;
  ReadSpeed node_local_speed_;
  ReadSpeed rack_local_speed_;
  ReadSpeed off_rack_speed_;
  // The length share within recent jobs. The cluster's pace cannot tell it, as
  // that mixes programs that differ in speed.
  double length_share_ = 0.9;
  absl::btree_map<std::string, std::shared_ptr<Program>> programs_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_COSTS_COST_MODEL_H_
