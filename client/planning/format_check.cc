#include "client/planning/format_check.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "base/status.h"
#include "catalog/columnar/reader.h"
#include "storage/codecs/decoder.h"

namespace jobtracker {
namespace {

// Looking inside a compressed file can take as long as its first megabyte does.
constexpr size_t kMostFilesOpened = 16;

bool IsReadByOldWorkers(absl::string_view path, const FileFormat& format) {
  const Codec named = GuessFormat(path).codec;
  return named == format.codec &&
         (named == Codec::kNone || named == Codec::kZlib ||
          named == Codec::kBzip2 || named == Codec::kZstd);
}

// For a file that cannot be seen from here. Its task goes by its bytes, and so
// needs a worker that can read them.
std::optional<v1::TableFormat> GuessColumnarFormat(absl::string_view path) {
  if (absl::EndsWith(path, ".parquet")) return v1::TABLE_FORMAT_PARQUET;
  if (absl::EndsWith(path, ".orc")) return v1::TABLE_FORMAT_ORC;
  return std::nullopt;
}

}  // namespace

absl::Status FormatCheck::Add(const FileRange& range) {
  const FileFormat* seen = FormatOf(range);
  const FileFormat& format = seen == nullptr
                                 ? GuessFormat(range.path)
                                 : FormatForJob(*seen, nul_ends_records_);
  are_all_plain_ &= seen != nullptr && format.is_plain();
  may_have_orc_ |= seen != nullptr && seen->may_be_orc;
  needs_new_worker_ |= !IsReadByOldWorkers(range.path, format);
  if (const auto columnar = seen == nullptr ? GuessColumnarFormat(range.path)
                                            : ColumnarFormatOf(format)) {
    if (!first_columnar_) first_columnar_ = {range, *columnar};
    return absl::OkStatus();
  }
  if (seen != nullptr && !seen->may_be_orc && range.length > 0 &&
      first_with_lines_.empty()) {
    first_with_lines_ = range.path;
  }
  switch (format.kind) {
    case FileFormat::Kind::kText:
      if (range.length == 0 && !GuessFormat(range.path).is_plain()) {
        empty_.Add(range.path,
                   "has no bytes, which no compressor writes; it may be cut "
                   "off, and is read as empty");
      }
      break;
    case FileFormat::Kind::kDoubtfulText:
      if (range.start > 0) break;
      doubtful_.Add(range.path, DescribeDoubt(format));
      break;
    case FileFormat::Kind::kEncoded:
      is_start_read_[range.path] |= range.start == 0;
      if (seen != nullptr) return LookInside(range);
      break;
    case FileFormat::Kind::kNotLines:
      return NotLinesError(range.path, format);
  }
  return absl::OkStatus();
}

absl::Status FormatCheck::Finish(const WarningSink& warn) const {
  for (const auto& [path, is_read] : is_start_read_) {
    if (is_read) continue;
    return Invalid(path,
                   " is compressed or UTF-16, so it can be read only from its "
                   "start, and no split has that");
  }
  doubtful_.Report(warn);
  empty_.Report(warn);
  return absl::OkStatus();
}

const FileFormat* FormatCheck::FormatOf(const FileRange& range) {
  for (const FileCopy& copy : range.copies) {
    if (copy.identity) return copy.identity->format;
  }
  // Nothing is asked of a server that only another program's split names.
  if (!Path(range.path).is_local()) return nullptr;
  if (last_staged_.first != range.path) {
    last_staged_ = {
        range.path,
        LocalFileSystem().Identify(range.path).value_or(FileIdentity()).format};
  }
  return last_staged_.second;
}

// One file stands for all whose names end alike.
absl::Status FormatCheck::LookInside(const FileRange& range) {
  const std::string name = BaseName(range.path);
  const size_t dot = std::min(name.rfind('.'), name.size());
  const std::string kind = absl::StrCat(
      absl::StrContains(name, ".tar.") ? ".tar" : "", name.substr(dot));
  if (opened_kinds_.size() == kMostFilesOpened ||
      !opened_kinds_.insert(kind).second) {
    return absl::OkStatus();
  }
  const absl::Status status = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(FileSystem * fs, file_systems_.For(range.path));
    ASSIGN_OR_RETURN(auto stored, fs->Open(range.path, 0));
    ASSIGN_OR_RETURN(const DecodedFile file,
                     Decode(std::move(stored), range.path, nul_ends_records_));
    needs_new_worker_ |= file.layers > 1;
    if (file.format->kind == FileFormat::Kind::kDoubtfulText) {
      doubtful_.Add(range.path, DescribeDoubt(*file.format));
    }
    return absl::OkStatus();
  }();
  // A task meets any other error itself, or has a way round it.
  return IsNotLines(status) ? status : absl::OkStatus();
}

}  // namespace jobtracker
