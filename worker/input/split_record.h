// A map's own record in job.split. It usually comes with the launch. Otherwise
// it is read from the tracker: in one call, unless it is very long.

#ifndef WORKER_INPUT_SPLIT_RECORD_H_
#define WORKER_INPUT_SPLIT_RECORD_H_

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "jobtracker/v1/worker_service.pb.h"
#include "splitmeta/input_split.h"
#include "worker/cache/job_file_source.h"

namespace jobtracker {

// The split that a map is to read.
absl::StatusOr<InputSplit> FetchSplit(const v1::Launch& launch,
                                      JobFileSource& source);

// Adds a line to a map's failure, which says what it was to read.
absl::Status NameInput(const absl::Status& failure, const InputSplit& split);

// Writes a new file that starts with the map's record, for Hadoop's own code to
// decode. Unlike FetchSplit, it gets all of a split of an unknown Java class.
absl::Status SaveSplitRecord(const v1::Launch& launch, JobFileSource& source,
                             const std::string& path);

}  // namespace jobtracker

#endif  // WORKER_INPUT_SPLIT_RECORD_H_
