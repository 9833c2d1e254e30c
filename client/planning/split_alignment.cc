#include "client/planning/split_alignment.h"

#include <optional>
#include <span>
#include <utility>

#include "base/parallel.h"
#include "base/status.h"
#include "client/planning/input_files.h"
#include "storage/records/record_range.h"

namespace jobtracker {
namespace {

// `file` is all the splits of one file. Some may be left empty. Returns false
// if the first has had to take all of it.
absl::StatusOr<bool> AlignFile(FileSystems& file_systems,
                               const RecordFormat& records,
                               std::span<PlannedSplit> file) {
  const FileRange& first = file.front().range;
  const int64_t length = file.back().range.start + file.back().range.length;
  const std::optional<FileIdentity>& identity = first.copies.front().identity;
  std::optional<std::vector<int64_t>> starts;
  // Otherwise only the tasks' user may be able to read it.
  if (identity && identity->format != nullptr) {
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
  return starts.has_value();
}

}  // namespace

absl::Status AlignSplits(FileSystems& file_systems, const InputRequest& input,
                         std::vector<PlannedSplit>& splits) {
  std::vector<std::span<PlannedSplit>> cut_files;
  for (size_t first = 0, next = 1; first < splits.size(); first = next++) {
    while (next < splits.size() && splits[next].range.start > 0) ++next;
    if (next - first > 1) cut_files.emplace_back(&splits[first], next - first);
  }
  std::vector<absl::StatusOr<bool>> results(cut_files.size());
  ForEachInParallel(
      cut_files.size(),
      [&](size_t i) {
        results[i] = AlignFile(file_systems, input.records, cut_files[i]);
      },
      kFilesAtOnce);
  for (size_t i = 0; i < cut_files.size(); ++i) {
    RETURN_IF_ERROR(results[i].status());
    if (*results[i]) continue;
    input.warn(cut_files[i].front().range.path +
               " stays one split, since where its records start cannot be "
               "known: it has a stray quote, or cannot be read from here");
  }
  std::erase_if(splits, [](const PlannedSplit& split) {
    return split.range.start > 0 && split.range.length == 0;
  });
  return absl::OkStatus();
}

}  // namespace jobtracker
