#include "client/planning/node_job.h"

#include <algorithm>

#include "base/data_directory.h"
#include "base/limits.h"
#include "proto/runners.h"
#include "storage/path.h"

namespace jobtracker {

void NodeJob::AddInput(absl::string_view path) {
  const Path parsed(path);
  const auto holds_it = [&parsed](const std::string& directory) {
    return IsWithin(parsed.path(), directory);
  };
  if (!parsed.is_node() || std::ranges::any_of(directories_, holds_it)) return;
  directories_.insert(ParentOf(parsed.NormalizedPath()));

  const auto total_bytes = [this] {
    size_t bytes = 0;
    for (const std::string& directory : directories_) bytes += directory.size();
    return bytes;
  };
  while (total_bytes() > kMaxNodeInputDirectoryBytes) {
    const std::string parent = ParentOf(
        *std::ranges::max_element(directories_, {}, &std::string::size));
    std::erase_if(directories_, [&parent](const std::string& directory) {
      return IsWithin(directory, parent);
    });
    directories_.insert(parent);
  }
}

void NodeJob::AddTo(v1::JobSpec& spec) const {
  if (!spec.has_command() ||
      (directories_.empty() && !Path(spec.output()).is_node())) {
    return;
  }
  spec.set_runner(kNodeRunner);
  spec.mutable_node_input_directories()->Add(directories_.begin(),
                                             directories_.end());
  // The command opens the file itself, which it can do only on the file's host.
  if (!directories_.empty() &&
      spec.command().stdin_mode() == v1::CommandJob::STDIN_NONE) {
    spec.set_pin_maps(true);
  }
}

}  // namespace jobtracker
