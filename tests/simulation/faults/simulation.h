// The fault simulation. One seed drives the real scheduler, Tracker, records
// and recovery, WorkerSession and committers through a world that loses,
// repeats, delays and reorders messages, fails writes and drops unsynced ones,
// and crashes and pauses trackers and workers, also in the middle of a commit.
// Jobs come in chains, with keys, and overwrite earlier output. Some have maps
// so short that they are launched ahead.

#ifndef TESTS_SIMULATION_FAULTS_SIMULATION_H_
#define TESTS_SIMULATION_FAULTS_SIMULATION_H_

#include <cstdint>

#include "absl/status/status.h"

namespace jobtracker::faults {

// A rule to break on purpose, to show that the simulation notices.
enum class Sabotage : uint8_t {
  kNone,
  // A task's commit does not fence the attempts that had the grant before.
  kUnfencedTask,
  // Nor does a table's commit or abort.
  kUnfencedTableCommit,
  // A JVM goes on committing when its worker has been given up.
  kNoLease,
  // A Hadoop commit is repeated, though its committer says that it cannot be.
  kRepeatedCommit,
  // A map that commits does not keep its output for the reduces.
  kCommittedMapOutput,
  // A side file replaces another task's.
  kReplacingRename,
  // A clean-up that fails undoes the job's success.
  kCleanUpInCommit,
  // An abort takes an outage to mean that there is no output.
  kSwallowedError,
  // A job's ID is taken as proof that an output is its own.
  kNoOwner,
  // The tracker takes a write to be stored before it is synced.
  kAcknowledgement,
  // A restarted tracker keeps its epoch.
  kEpoch,
  // A restarted tracker forgets which keys are taken.
  kForgottenKeys,
  // A job does not wait for its predecessors.
  kEagerChain,
  // The commit or abort of an overwrite does not fence the earlier steps.
  kUnfencedOverwrite,
  // A worker starts a launch ahead without waiting for a slot.
  kEagerLaunchAhead,
  // A part is committed before it is synced.
  kUnsyncedDraft,
  // A task that takes a spare fence leaves it where it is.
  kUnmovedSpareFence,
};

// An error names the invariant that broke. With `trace`, it prints each step.
absl::Status RunSeed(uint64_t seed, Sabotage sabotage = Sabotage::kNone,
                     bool trace = false);

}  // namespace jobtracker::faults

#endif  // TESTS_SIMULATION_FAULTS_SIMULATION_H_
