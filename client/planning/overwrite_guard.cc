#include "client/planning/overwrite_guard.h"

#include <filesystem>

#include "absl/strings/match.h"
#include "base/data_directory.h"
#include "base/status.h"
#include "storage/file_system.h"

namespace jobtracker {
namespace {

// Its absolute path within its file system, with local links followed.
std::string RealPathOf(const std::string& path) {
  if (!Path(path).is_local()) return Path(path).NormalizedPath();
  std::error_code ignored;
  return std::filesystem::weakly_canonical(
      std::filesystem::absolute(LocalFileSystem().NativePath(path), ignored),
      ignored);
}

// If `input` is itself a link, the link may lie there, or its target.
bool LiesIn(const std::string& input, const std::string& real_directory) {
  if (IsWithin(RealPathOf(input), real_directory)) return true;
  return Path(input).is_local() &&
         IsWithin(RealPathOf(ParentOf(LocalFileSystem().Qualify(input))),
                  real_directory);
}

// A cluster can have several names, and a worker's disk is local to that
// worker, so this errs on the side of yes.
bool MayShareDisk(const Path& one, const Path& other) {
  if (one.is_node() && other.is_node()) {
    return absl::EqualsIgnoreCase(one.authority(), other.authority());
  }
  return (one.is_local() || one.is_node()) ==
         (other.is_local() || other.is_node());
}

}  // namespace

OverwriteGuard::OverwriteGuard(const v1::JobSpec& spec)
    : output_(spec.output_mode() == v1::OUTPUT_MODE_OVERWRITE ? spec.output()
                                                              : ""),
      real_output_(output_.empty() ? "" : RealPathOf(output_)) {}

absl::Status OverwriteGuard::Check(const std::string& input) {
  if (output_.empty() || input == last_checked_) return absl::OkStatus();
  last_checked_ = input;
  if (!MayShareDisk(Path(input), Path(output_)) ||
      !LiesIn(input, real_output_)) {
    return absl::OkStatus();
  }
  return Invalid("--overwrite would replace the job's own input, ", input,
                 "; choose another output");
}

}  // namespace jobtracker
