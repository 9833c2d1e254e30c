#ifndef TESTS_SIMULATION_FAULTS_OUTPUT_CHECKS_H_
#define TESTS_SIMULATION_FAULTS_OUTPUT_CHECKS_H_

#include <map>
#include <optional>
#include <string>

#include "scheduler/job/job_in_progress.h"
#include "tests/simulation/faults/model_job.h"
#include "tests/simulation/faults/model_output.h"

namespace jobtracker::faults {

// Holds one job's output, as its readers see it, against what the store says.
class OutputChecker {
 public:
  OutputChecker(World& world, ModelOutput& output, const ModelJob& job)
      : world_(world), output_(output), job_(job) {}

  // From now on, nothing at all may change in the job's directory.
  void NoteRival() { rivals_files_ = output_.FilesUnder(job_.directory); }
  // What is in the job's directory now is for the job to overwrite.
  void NoteOldOutput() { old_files_ = VisibleFiles(); }
  void Check(const JobInProgress& stored);
  // For a job that met no fault.
  void CheckNothingIsLeftOver();

 private:
  using Files = std::map<std::string, std::string>;

  // With a table's partitions among them.
  Files VisibleFiles();
  Files WinnersFiles(const JobInProgress& stored) const;
  void CheckIsWhole(const JobInProgress& stored, Files found);
  void CheckOverwrite(const JobInProgress& stored, const Files& found);
  void CheckEnd(const JobInProgress& stored, const Files& found);

  World& world_;
  ModelOutput& output_;
  const ModelJob& job_;
  std::optional<Files> rivals_files_;
  Files old_files_;
  // What there was when this run was first seen to have ended.
  std::map<int, Files> at_end_of_run_;
  // An abort has failed all its attempts, so nothing was fenced or undone.
  bool is_in_doubt_ = false;
};

}  // namespace jobtracker::faults

#endif  // TESTS_SIMULATION_FAULTS_OUTPUT_CHECKS_H_
