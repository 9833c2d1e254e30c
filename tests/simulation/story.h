#ifndef TESTS_SIMULATION_STORY_H_
#define TESTS_SIMULATION_STORY_H_

#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "scheduler/scheduler.h"

namespace jobtracker {

// Plays events to the real scheduler, with obedient workers and an instant
// store, and says what it did. An attempt is written JOB.TASK.NUMBER, such as
// "a.m0.1". The events are:
//
//   config TOML                   Lines are separated by ";".
//   worker NAME [slots=N] [reduce_slots=N] [rack=R] [host=H] [data=DIR]
//          [memory=SIZE] [gpu=N] [zone=LABEL] [old=1] [can=CAPABILITY,...]
//   submit JOB SPLIT... [priority=1..5] [queue=Q] [slots=N] [attempts=N]
//          [failures=PERCENT] [timeout=D] [output=1] [reduces=N]
//          [slow_start=PERCENT] [pin=1] [data=DIR] [output_host=H]
//          [memory=SIZE] [reduce_memory=SIZE] [max_memory=SIZE] [gpu=N]
//          [zone=LABEL] [map_limit=N] [reduce_limit=N] [needs=CAPABILITY,...]
//                                 A split is its hosts, with commas, or "-".
//                                 "*N" after that gives it a length.
//   finish ATTEMPT... | fail ATTEMPT... | forget ATTEMPT | idle ATTEMPT D
//   oom ATTEMPT                   Its worker has stopped it for its memory.
//   read ATTEMPT BYTES D          It has waited that long for so much input.
//   unfetchable ATTEMPT           A reduce cannot get that map's output.
//   outputs JOB                   What a new reduce would be told.
//   mute WORKER | unmute WORKER   A mute worker neither speaks nor hears.
//   deafen WORKER                 It loses its next answer.
//   hangup WORKER | drain HOST | resume HOST | retire HOST
//   kill JOB | priority JOB 1..5 | explain JOB | counters JOB
//   store off|on | wait D
//
// Events joined by " & " reach the scheduler in one round.
class Story {
 public:
  Story();

  // Throws if an invariant breaks.
  std::string Play(absl::string_view events);

  const Cluster& cluster() const { return scheduler_.cluster(); }
  // The attempts that workers are running.
  std::vector<std::string> Running() const;

 private:
  struct Actor {
    SessionId session = 0;
    int64_t sequence = 0;
    std::map<AttemptId, AttemptReport> attempts;
    bool must_report = true;
    bool mute = false;
    std::string problem;
    bool deaf = false;
  };
  struct Event;

  void Apply(const Event& event);
  void AddWorker(const Event& event);
  void Submit(const Event& event);
  void Wait(Duration duration);
  Time Settle();
  void Obey(const std::string& name, Actor& actor);

  JobId JobNamed(const std::string& name) const;
  std::string NameOf(const AttemptId& id) const;
  AttemptReport& Report(const std::string& name);

  Time now_;
  Scheduler scheduler_;
  std::map<std::string, Actor> actors_;
  std::vector<std::string> jobs_;
  SessionId sessions_ = 0;
  bool storing_ = true;
  std::string transcript_;
};

}  // namespace jobtracker

#endif  // TESTS_SIMULATION_STORY_H_
