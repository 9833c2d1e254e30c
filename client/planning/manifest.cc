#include "client/planning/manifest.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/json.h"
#include "base/status.h"
#include "base/text.h"
#include "client/planning/manifest_files.h"
#include "storage/file_system.h"

namespace jobtracker {
namespace {

// Gives the split the hosts of its copies, as their workers call them.
absl::Status QualifyNodeSplit(FileSystems& file_systems, PlannedSplit& split) {
  std::string& path = split.range.path;
  const std::string named_host(Path(path).authority());
  if (named_host.empty() && split.hosts.empty()) {
    return Invalid("node:///PATH needs \"hosts\", each of which has a copy");
  }
  if (!named_host.empty()) split.hosts.push_back(named_host);
  std::vector<std::string> hosts;
  for (const std::string& host : split.hosts) {
    const std::string copy = NodePath(host, Path(path).path());
    ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(copy));
    const std::string name(Path(fs->Qualify(copy)).authority());
    if (std::ranges::count(hosts, name) == 0) hosts.push_back(name);
  }
  if (!named_host.empty() && hosts.size() > 1) {
    return Invalid(
        "\"hosts\" names another host than the path; for copies, write "
        "node:///PATH");
  }
  path = NodePath(named_host.empty() ? "" : hosts.front(),
                  Path(path).NormalizedPath());
  split.hosts = std::move(hosts);
  return absl::OkStatus();
}

// A length that is not given is negative.
absl::StatusOr<PlannedSplit> ParseSplit(FileSystems& file_systems,
                                        absl::string_view line) {
  constexpr int64_t kMaxLineBytes = 1 << 20;
  if (std::ssize(line) > kMaxLineBytes) {
    return Invalid("the line is over the limit of ", FormatSize(kMaxLineBytes));
  }
  ASSIGN_OR_RETURN(const Json json, ParseJson(line));
  JsonObject object(json);
  PlannedSplit split;
  FileRange& range = split.range;
  range.path = object.Text("path");
  range.start = object.Integer("start", 0);
  range.length = object.Integer("length", -1);
  split.hosts = object.TextList("hosts");
  RETURN_IF_ERROR(object.Finish());
  if (range.path.empty() || absl::StrContains(range.path, '\0')) {
    return Invalid("\"path\" is empty or holds a NUL");
  }

  if (Path(range.path).is_node()) {
    RETURN_IF_ERROR(QualifyNodeSplit(file_systems, split));
  } else if (const auto fs = file_systems.For(range.path); fs.ok()) {
    range.path = (*fs)->Qualify(range.path);
  }
  return split;
}

}  // namespace

absl::StatusOr<std::vector<PlannedSplit>> ParseManifest(
    FileSystems& file_systems, absl::string_view text, const std::string& name,
    const ManifestOptions& options) {
  const std::string lines =
      absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
  std::vector<PlannedSplit> splits;
  std::vector<int> line_numbers;
  const auto line_of = [&](size_t split) {
    return absl::StrCat(name, ":", line_numbers[split]);
  };
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    ++number;
    // Manifests that were concatenated may each start with a byte order mark.
    const absl::string_view content =
        absl::StripAsciiWhitespace(absl::StripPrefix(line, kByteOrderMark));
    if (content.empty()) continue;
    line_numbers.push_back(number);
    absl::StatusOr<PlannedSplit> split = ParseSplit(file_systems, content);
    if (!split.ok()) return Annotate(line_of(splits.size()), split.status());
    splits.push_back(*std::move(split));
  }

  RETURN_IF_ERROR(
      CompleteManifestSplits(file_systems, options, line_of, splits));
  return splits;
}

}  // namespace jobtracker
