#include "server/store/job_needs.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>

#include "proto/runners.h"
#include "splitmeta/hadoop_keys.h"
#include "storage/path.h"

namespace jobtracker {
namespace {

static_assert(Capabilities::kFirstToDeclare ==
              v1::CAPABILITY_SHIPPED_DIRECTORIES);
static_assert(Capabilities::kPlanning == v1::CAPABILITY_PLANNING);
static_assert(Capabilities::kLast == v1::Capability_MAX);

Capabilities ThoseThatApply(
    std::initializer_list<std::pair<v1::Capability, bool>> candidates) {
  Capabilities needed;
  for (const auto& [capability, applies] : candidates) {
    if (applies) needed.Add(capability);
  }
  return needed;
}

// Every worker sets the variables of a few keys from other fields of the spec,
// so those keys ask nothing more of it.
bool HasPropertiesOfItsOwn(const v1::JobSpec& spec) {
  constexpr std::array kAlwaysSet = {keys::kJobName, keys::kQueue, keys::kMaps,
                                     keys::kReduces};
  return std::ranges::any_of(spec.properties(), [&](const auto& property) {
    return std::ranges::count(kAlwaysSet, property.first) == 0;
  });
}

Capabilities NeedsOfAnyRunner(const v1::JobSpec& spec) {
  const Path output(spec.output());
  return ThoseThatApply({
      {v1::CAPABILITY_HDFS, !output.is_local() && !output.is_node()},
      {v1::CAPABILITY_NODE_FILES,
       output.is_node() || !spec.node_input_directories().empty()},
      {v1::CAPABILITY_OUTPUT, !spec.output().empty() || spec.own_committer()},
      {v1::CAPABILITY_REDUCES, spec.reduce_count() > 0},
      {v1::CAPABILITY_PROPERTIES, HasPropertiesOfItsOwn(spec)},
      {v1::CAPABILITY_SHIPPED_FILES, !spec.files().empty()},
      {v1::CAPABILITY_SHIPPED_DIRECTORIES,
       std::ranges::any_of(spec.files(), &v1::ShippedFile::is_directory)},
      {v1::CAPABILITY_ENVIRONMENT, !spec.environment().empty()},
      {v1::CAPABILITY_EMPTY_DIRECTORY,
       spec.output_mode() == v1::OUTPUT_MODE_EMPTY_DIRECTORY},
      {v1::CAPABILITY_OVERWRITE,
       spec.output_mode() == v1::OUTPUT_MODE_OVERWRITE},
  });
}

Capabilities NeedsOfCommand(const v1::JobSpec& spec) {
  using Command = v1::CommandJob;
  const Command& command = spec.command();
  const bool reads_lines = command.stdin_mode() == Command::STDIN_LINES;
  return ThoseThatApply({
      {v1::CAPABILITY_COMBINED_SPLITS, command.combines_files()},
      {v1::CAPABILITY_HEADERS,
       reads_lines && command.header() != Command::HEADER_NONE},
      {v1::CAPABILITY_RECORDS,
       command.has_records() || command.splits_are_aligned()},
      {v1::CAPABILITY_RAW_INPUT, command.stdin_mode() == Command::STDIN_RAW},
      {v1::CAPABILITY_TABLES,
       command.reads_table() || command.has_output_table()},
      {v1::CAPABILITY_COLUMNAR, spec.runner() == kColumnarRunner},
      {v1::CAPABILITY_STDOUT, spec.output().empty()},
      {v1::CAPABILITY_COMPRESSED_OUTPUT,
       command.compression() != Command::COMPRESSION_NONE},
      {v1::CAPABILITY_SORT_OPTIONS,
       !command.combiner().empty() || !command.comparator_options().empty() ||
           !command.partitioner_options().empty() || command.total_order() ||
           command.samples_keys() || !command.reduce_input_separator().empty()},
  });
}

// Only the splits tell this, so the tracker goes by what planning has found. A
// client that does not say may have planned anything.
Capabilities NeedsOfInput(const v1::JobSpec& spec) {
  if (!spec.input_capabilities().empty()) {
    return Capabilities::Of(spec.input_capabilities());
  }
  const v1::CommandJob::Stdin stdin_mode = spec.command().stdin_mode();
  return ThoseThatApply({
      {v1::CAPABILITY_FILE_SPLITS, true},
      {v1::CAPABILITY_ITEM_SPLITS, true},
      {v1::CAPABILITY_COMBINED_SPLITS, true},
      {v1::CAPABILITY_OPAQUE_SPLITS, true},
      {v1::CAPABILITY_UNSEEN_FILES, true},
      {v1::CAPABILITY_LINES, stdin_mode == v1::CommandJob::STDIN_LINES},
      {v1::CAPABILITY_DECODING, stdin_mode == v1::CommandJob::STDIN_LINES},
      {v1::CAPABILITY_HDFS, stdin_mode != v1::CommandJob::STDIN_NONE},
  });
}

}  // namespace

Capabilities CapabilitiesNeededBy(const v1::JobSpec& spec) {
  Capabilities needed = NeedsOfAnyRunner(spec);
  // Another runner, such as Java's, finds its input by itself.
  if (spec.has_command() || spec.runner().empty() ||
      spec.runner() == kCommandRunner) {
    needed |= NeedsOfCommand(spec);
    needed |= NeedsOfInput(spec);
  }
  return needed;
}

}  // namespace jobtracker
