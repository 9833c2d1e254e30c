#include "client/planning/columnar_files.h"

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "base/status.h"
#include "catalog/columnar/reader.h"
#include "client/planning/input_files.h"

namespace jobtracker {
namespace {

std::optional<v1::TableFormat> SeenColumnarFormat(
    const std::optional<FileIdentity>& identity) {
  if (!identity || identity->format == nullptr) return std::nullopt;
  return ColumnarFormatOf(*identity->format);
}

}  // namespace

void FindRowGroups(FileSystems& file_systems, SplitSizes sizes,
                   std::span<InputFile> files,
                   std::optional<v1::TableFormat> of_table) {
  std::vector<std::pair<InputFile*, v1::TableFormat>> large;
  for (InputFile& file : files) {
    const auto format = of_table ? of_table : SeenColumnarFormat(file.identity);
    if (format && file.identity && IsLargerThanASplit(file, sizes)) {
      large.emplace_back(&file, *format);
    }
  }
  std::atomic<size_t> next = 0;
  // Each thread keeps one helper for all of its files.
  ForEachInParallel(std::min(large.size(), kFilesAtOnce), [&](size_t) {
    ColumnarReader reader;
    for (size_t i = next++; i < large.size(); i = next++) {
      auto& [file, format] = large[i];
      const absl::StatusOr<FileSystem*> fs = file_systems.For(file->path);
      if (!fs.ok()) continue;
      const absl::StatusOr<columnar::Footer> footer =
          reader.ReadFooter({**fs, file->path, *file->identity}, format);
      // A server that is down would take as long to fail for each of the rest.
      if (absl::IsUnavailable(footer.status())) next = large.size();
      if (!footer.ok()) continue;
      file->row_group_starts.assign(footer->row_group_starts().begin(),
                                    footer->row_group_starts().end());
    }
  });
}

absl::Status CheckColumns(FileSystems& file_systems, const FileRange& range,
                          const ColumnNames& names) {
  if (range.copies.empty()) return absl::OkStatus();
  const FileCopy& copy = range.copies.front();
  const auto format = SeenColumnarFormat(copy.identity);
  if (!format) return absl::OkStatus();
  const std::string path = copy.host.empty()
                               ? range.path
                               : NodePath(copy.host, Path(range.path).path());
  ASSIGN_OR_RETURN(FileSystem * fs, file_systems.For(path));
  ColumnarReader reader;
  if (!reader.ReadFooter({*fs, path, *copy.identity}, *format).ok()) {
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(reader.Scan({*fs, path, *copy.identity}, *format, 0, 0,
                              ProjectionOf(names)));
  return reader.Next().status();
}

}  // namespace jobtracker
