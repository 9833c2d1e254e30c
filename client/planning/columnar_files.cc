#include "client/planning/columnar_files.h"

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "base/status.h"

namespace jobtracker {

void RowGroupFinder::Find(std::span<InputFile> files,
                          std::optional<v1::TableFormat> of_table) {
  std::vector<std::pair<InputFile*, v1::TableFormat>> large;
  for (InputFile& file : files) {
    if (!file.identity || !IsLargerThanASplit(file, sizes_)) continue;
    const FileFormat* seen = file.identity->format;
    const auto format =
        of_table || seen == nullptr ? of_table : ColumnarFormatOf(*seen);
    if (format) large.emplace_back(&file, *format);
  }
  std::atomic<size_t> next = 0;
  ForEachInParallel(
      std::min(large.size(), readers_.size()), [&](size_t thread) {
        for (size_t i = next++; i < large.size(); i = next++) {
          auto& [file, format] = large[i];
          const absl::StatusOr<FileSystem*> fs = file_systems_.For(file->path);
          if (!fs.ok()) continue;
          const absl::StatusOr<columnar::Footer> footer =
              readers_[thread].ReadFooter({**fs, file->path, *file->identity},
                                          format);
          // A server that is down would take as long to fail for each of the
          // rest.
          if (absl::IsUnavailable(footer.status())) next = large.size();
          if (!footer.ok()) continue;
          file->row_group_starts.assign(footer->row_group_starts().begin(),
                                        footer->row_group_starts().end());
        }
      });
}

absl::Status CheckColumns(FileSystems& file_systems, const FileRange& range,
                          v1::TableFormat format,
                          const columnar::Projection& projection,
                          const WarningSink& warn) {
  RETURN_IF_ERROR(CheckHasColumnarHelper());
  if (range.copies.empty()) return absl::OkStatus();
  const auto& [host, identity] = range.copies.front();
  if (!identity || identity->length == 0) return absl::OkStatus();
  const std::string path =
      host.empty() ? range.path : NodePath(host, Path(range.path).path());
  ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(path));
  ColumnarReader reader;
  const absl::Status opened =
      reader.ReadFooter({*fs, path, *identity}, format).status();
  if (!opened.ok()) {
    warn(absl::StrCat("a task may fail: ", opened.message()));
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(
      reader.Scan({*fs, path, *identity}, format, 0, 0, projection));
  RETURN_IF_ERROR(reader.Next().status());
  if (!reader.warning().empty()) warn(reader.warning());
  return absl::OkStatus();
}

}  // namespace jobtracker
