#include "client/planning/split_alignment.h"

#include <optional>
#include <span>
#include <string>
#include <utility>

#include "base/parallel.h"
#include "base/status.h"
#include "client/planning/file_tally.h"
#include "client/planning/input_files.h"
#include "storage/records/record_range.h"

namespace jobtracker {
namespace {

// `file` is all the splits of one file. Some may be left empty. If the first
// has had to take all of the file, the result says why.
absl::StatusOr<std::string> AlignFile(FileSystems& file_systems,
                                      const RecordFormat& records,
                                      std::span<PlannedSplit> file) {
  const FileRange& first = file.front().range;
  const int64_t length = file.back().range.start + file.back().range.length;
  const std::optional<FileIdentity>& identity = first.copies.front().identity;
  std::optional<std::vector<int64_t>> starts;
  // If not, the tasks' user may still have the right.
  const bool is_readable = identity && identity->format != nullptr;
  if (is_readable) {
    std::vector<int64_t> cuts;
    for (const PlannedSplit& split : file) cuts.push_back(split.range.start);
    ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(first.path));
    ASSIGN_OR_RETURN(auto in,
                     fs->OpenPlanned(first.path, {.identity = identity}));
    ASSIGN_OR_RETURN(starts, FindRecordStarts(std::move(in), records, cuts));
  }
  int64_t end = length;
  for (size_t i = file.size(); i-- > 0;) {
    const int64_t start = i == 0 ? 0 : starts ? (*starts)[i] : length;
    file[i].range.start = start;
    file[i].range.length = std::exchange(end, start) - start;
  }
  if (starts) return "";
  return is_readable ? "it has a quote where RFC 4180 allows none"
                     : "it cannot be read from here";
}

}  // namespace

absl::Status AlignSplits(FileSystems& file_systems, const InputRequest& input,
                         std::vector<PlannedSplit>& splits) {
  std::vector<std::span<PlannedSplit>> cut_files;
  for (size_t first = 0, next = 1; first < splits.size(); first = next++) {
    while (next < splits.size() && splits[next].range.start > 0) ++next;
    if (next - first > 1) cut_files.emplace_back(&splits[first], next - first);
  }
  std::vector<absl::StatusOr<std::string>> results(cut_files.size());
  ForEachInParallel(
      cut_files.size(),
      [&](size_t i) {
        results[i] = AlignFile(file_systems, input.records, cut_files[i]);
      },
      kFilesAtOnce);
  FileTally whole;
  for (size_t i = 0; i < cut_files.size(); ++i) {
    RETURN_IF_ERROR(results[i].status());
    if (results[i]->empty()) continue;
    whole.Add(cut_files[i].front().range.path,
              "stays one split, since " + *results[i]);
  }
  whole.Report(input.warn);
  std::erase_if(splits, [](const PlannedSplit& split) {
    return split.range.start > 0 && split.range.length == 0;
  });
  return absl::OkStatus();
}

}  // namespace jobtracker
