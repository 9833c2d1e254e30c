#ifndef TESTS_SIMULATION_FAULTS_MODEL_JOB_H_
#define TESTS_SIMULATION_FAULTS_MODEL_JOB_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/strings/str_format.h"
#include "catalog/table_writer.h"
#include "jobtracker/v1/job.pb.h"
#include "splitmeta/ids.h"
#include "tests/simulation/faults/model_metastore.h"

namespace jobtracker::faults {

// What a job's tasks write, and what is in the way of its commit.
struct ModelJob {
  enum class Output : uint8_t { kNone, kDirectory, kTable, kHadoop };

  // The files that an attempt commits, by their paths within `directory`. Each
  // holds the attempt's ID, which shows any mixing of two attempts.
  std::map<std::string, std::string> FilesOf(const AttemptId& id) const {
    const std::string name = ToString(id);
    const int index = id.task.index;
    if (output == Output::kTable) {
      const v1::TableOutput& to = spec.command().output_table();
      const std::string file = absl::StrCat(FilePrefixOf(to), index);
      if (to.partition_keys().empty()) return {{file, name}};
      const int partition = to.static_values().empty() ? index % 2 : 0;
      return {{absl::StrCat("p=", partition, "/", file), name}};
    }
    if (output == Output::kHadoop)
      return {{"part-" + ToString(id.task), name}, {"side-" + name, name}};
    const std::string part = absl::StrFormat("part-%05d", index);
    if (is_short && index % 8 != 0) return {{part, name}};
    return {{part, name},
            {names_collide && index < 2 ? "same" : "sides/" + name, name}};
  }

  bool overwrites() const {
    return spec.output_mode() == v1::OUTPUT_MODE_OVERWRITE;
  }

  v1::JobSpec spec;
  // Its job.splitmetainfo, which a worker sends if its input is deferred.
  std::string meta_info;
  Output output = Output::kNone;
  // It has many maps, of which most take a few milliseconds and have no side
  // files.
  bool is_short = false;
  // What the tasks with odd numbers really need, in bytes.
  int64_t odd_tasks_memory = 0;
  // Where readers look.
  std::string directory;
  // The chance that an operation of the job's commit fails.
  double commit_error_rate = 0;
  // The chance that one is held up. It is mostly higher than for a task's
  // operations, of which there are many more.
  double commit_stall_rate = 0;

  // For a directory: two tasks want one name; tasks leave a file that cannot be
  // removed; another tracker's job with the same ID is writing there.
  bool names_collide = false;
  bool leaves_stuck_file = false;
  bool has_rival = false;

  ModelTable table;

  // For Hadoop's committer.
  bool maps_commit = false;
  bool commit_is_repeatable = false;
  int commits_begun = 0;
};

}  // namespace jobtracker::faults

#endif  // TESTS_SIMULATION_FAULTS_MODEL_JOB_H_
