#include "client/planning/manifest.h"

#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/json.h"
#include "base/status.h"
#include "base/text.h"
#include "storage/file_system.h"

namespace jobtracker {
namespace {

absl::StatusOr<int64_t> LengthToEnd(FileSystems& file_systems,
                                    const FileRange& range) {
  ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(range.path));
  ASSIGN_OR_RETURN(const FileStatus status, fs->Stat(range.path));
  if (status.kind != FileStatus::Kind::kFile) {
    return Invalid(range.path, " is not a file");
  }
  if (range.start > status.length) {
    return Invalid("\"start\" is past the end of ", range.path);
  }
  return status.length - range.start;
}

absl::StatusOr<PlannedSplit> ParseSplit(FileSystems& file_systems,
                                        absl::string_view line,
                                        bool will_be_read) {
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

  if (const auto fs = file_systems.For(range.path); fs.ok()) {
    range.path = (*fs)->Qualify(range.path);
  }
  // Do not ask a server for the length of a file that workers will not read.
  if (range.length < 0 && !will_be_read && !Path(range.path).is_local()) {
    range.length = 0;
  }
  if (range.length < 0) {
    const absl::StatusOr<int64_t> length = LengthToEnd(file_systems, range);
    if (will_be_read) RETURN_IF_ERROR(length.status());
    range.length = length.value_or(0);
  }
  return split;
}

}  // namespace

absl::StatusOr<std::vector<PlannedSplit>> ParseManifest(
    FileSystems& file_systems, absl::string_view text, const std::string& name,
    bool will_be_read) {
  const std::string lines =
      absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
  std::vector<PlannedSplit> splits;
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    ++number;
    // Manifests that were concatenated may each start with a byte order mark.
    const absl::string_view content =
        absl::StripAsciiWhitespace(absl::StripPrefix(line, kByteOrderMark));
    if (content.empty()) continue;
    absl::StatusOr<PlannedSplit> split =
        ParseSplit(file_systems, content, will_be_read);
    if (!split.ok()) {
      return Annotate(absl::StrCat(name, ":", number), split.status());
    }
    splits.push_back(*std::move(split));
  }
  return splits;
}

}  // namespace jobtracker
