#include "worker/attempt/attempt_space.h"

#include <exception>
#include <new>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jobtracker {
namespace {

// The standard library throws when it cannot get memory or a thread.
absl::Status CatchExceptions(absl::FunctionRef<absl::Status()> work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError(
        "its worker does not have the memory for it");
  } catch (const std::exception& error) {
    return absl::InternalError(
        absl::StrCat("its worker could not go on with it: ", error.what()));
  }
}

}  // namespace

absl::Status AttemptSpace::Run(const AttemptId& id, const std::string& job_uuid,
                               absl::FunctionRef<absl::Status()> work,
                               std::function<void()> stop) {
  DiskWatch* const disk = worker_.disk_watch();
  const std::string directory = worker_.DirectoryOf(id);
  const std::string scratch = worker_.ScratchOf(id);
  TaskLogs& logs = worker_.logs();
  logs.Begin(id, job_uuid);
  if (disk != nullptr) {
    disk->Begin(id, {.paths = {directory, scratch,
                               logs.PathOf(id, v1::LOG_STREAM_STDOUT),
                               logs.PathOf(id, v1::LOG_STREAM_STDERR)},
                     .job_directory = job_.directory(),
                     .stop = std::move(stop)});
  }
  absl::Status status = CatchExceptions(work);
  if (disk != nullptr) verdict_ = disk->End(id, !status.ok());
  logs.End(id);
  for (const std::string& path : {directory, scratch}) {
    if (is_recycled_ && path == directory) continue;
    CatchExceptions([&] { return job_.RemoveDirectory(path); }).IgnoreError();
  }

  if (has_filled_the_disk()) {
    return Annotate("it filled its worker's disk: " + verdict_.problem, status);
  }
  if (is_workers_fault()) {
    return Annotate("its worker is at fault: " + verdict_.problem, status);
  }
  return status;
}

}  // namespace jobtracker
