// The fault simulation. One seed drives the real scheduler, Tracker, records
// and recovery, WorkerSession and OutputCommitter through a world that loses,
// repeats, delays and reorders messages, fails writes and drops unsynced ones,
// and crashes and pauses trackers and workers.

#ifndef TESTS_SIMULATION_FAULTS_SIMULATION_H_
#define TESTS_SIMULATION_FAULTS_SIMULATION_H_

#include <cstdint>

#include "absl/status/status.h"

namespace jobtracker::faults {

// A rule to break on purpose, to show that the simulation notices.
enum class Sabotage : uint8_t {
  kNone,
  // Workers are not told whose leave to commit was revoked.
  kCommit,
  // The tracker takes a write to be stored before it is synced.
  kAcknowledgement,
  // A restarted tracker keeps its epoch.
  kEpoch,
};

// An error names the invariant that broke. With `trace`, it prints each step.
absl::Status RunSeed(uint64_t seed, Sabotage sabotage = Sabotage::kNone,
                     bool trace = false);

}  // namespace jobtracker::faults

#endif  // TESTS_SIMULATION_FAULTS_SIMULATION_H_
