#include "splitmeta/input_split.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/huge_pages.h"
#include "base/status.h"
#include "splitmeta/writable.h"

namespace jobtracker {
namespace {

constexpr absl::string_view kOldFileSplitClass =
    "org.apache.hadoop.mapred.FileSplit";
constexpr int64_t kFirstRecordOffset = 7;
// No record starts like this, since a class has a name.
constexpr absl::string_view kCopiesMagic("\0JT1", 4);

// Whether `name` is the library class `simple_name` of either API.
bool IsLibraryClass(absl::string_view name, absl::string_view simple_name) {
  return (absl::ConsumePrefix(&name, "org.apache.hadoop.mapred.lib.") ||
          absl::ConsumePrefix(&name,
                              "org.apache.hadoop.mapreduce.lib.input.")) &&
         name == simple_name;
}

bool IsQualifiedPath(absl::string_view path) {
  return absl::StartsWith(path, "/") || absl::StrContains(path, ":/");
}

// Hadoop 1 gave the old API's path a two-byte length, and later versions a
// vint, under one class name. Only one reading yields a path.
bool HasHadoop1Path(absl::string_view body) {
  WritableReader as_later(body);
  WritableReader as_hadoop1(body);
  return !IsQualifiedPath(as_later.ReadText()) &&
         IsQualifiedPath(as_hadoop1.ReadBytes(as_hadoop1.ReadShort()));
}

std::vector<FileCopy> ReadCopies(WritableReader& reader) {
  constexpr size_t kSmallestCopy = 2;
  std::vector<FileCopy> copies(
      reader.CheckCount(reader.ReadVInt(), kSmallestCopy, "copies"));
  for (FileCopy& copy : copies) {
    copy.host = std::string(reader.ReadText());
    const int64_t length = reader.ReadVLong();
    if (length < 0) continue;
    copy.identity = {.length = length,
                     .inode = static_cast<uint64_t>(reader.ReadVLong()),
                     .modified_time_ns = reader.ReadLong(),
                     .sample_size = reader.ReadVInt(),
                     .sample_crc32 = static_cast<uint32_t>(reader.ReadInt())};
  }
  return copies;
}

void AppendCopies(const std::vector<FileCopy>& copies, std::string& out) {
  AppendVLong(std::ssize(copies), out);
  for (const auto& [host, identity] : copies) {
    AppendText(host, out);
    AppendVLong(identity ? identity->length : -1, out);
    if (!identity) continue;
    AppendVLong(static_cast<int64_t>(identity->inode), out);
    AppendLong(identity->modified_time_ns, out);
    AppendVLong(identity->sample_size, out);
    AppendInt(static_cast<int32_t>(identity->sample_crc32), out);
  }
}

void ReadCopiesOf(std::vector<FileRange>& ranges, WritableReader& reader) {
  if (!absl::StartsWith(reader.rest(), kCopiesMagic)) return;
  reader.ReadBytes(kCopiesMagic.size());
  for (FileRange& range : ranges) range.copies = ReadCopies(reader);
}

void AppendCopiesOf(const std::vector<FileRange>& ranges, std::string& out) {
  if (!HasCopies(ranges)) return;
  absl::StrAppend(&out, kCopiesMagic);
  for (const FileRange& range : ranges) AppendCopies(range.copies, out);
}

FileRange ReadFileSplit(WritableReader& reader, absl::string_view class_name) {
  const bool hadoop1 =
      class_name == kOldFileSplitClass && HasHadoop1Path(reader.rest());
  FileRange range;
  range.path = std::string(hadoop1 ? reader.ReadBytes(reader.ReadShort())
                                   : reader.ReadText());
  range.start = reader.ReadLong();
  range.length = reader.ReadLong();
  return range;
}

absl::StatusOr<std::vector<FileRange>> ReadCombineFileSplit(
    WritableReader& reader) {
  constexpr size_t kSmallestRange = 8 + 1 + 8;
  reader.ReadLong();  // The sum of the lengths.
  const int32_t count = reader.ReadInt();
  std::vector<FileRange> ranges(
      reader.CheckCount(count, kSmallestRange, "files"));
  for (FileRange& range : ranges) range.length = reader.ReadLong();
  bool counts_agree = reader.ReadInt() == count;
  for (FileRange& range : ranges) range.path = std::string(reader.ReadText());
  counts_agree &= reader.ReadInt() == count;
  for (FileRange& range : ranges) range.start = reader.ReadLong();
  if (reader.ok() && !counts_agree) {
    return Invalid("its numbers of lengths, paths and starts differ");
  }
  return ranges;
}

void AppendCombineFileSplit(const std::vector<FileRange>& ranges,
                            std::string& out) {
  const auto count = static_cast<int32_t>(ranges.size());
  uint64_t total = 0;  // Wraps, as Java's sum does.
  for (const FileRange& range : ranges) total += range.length;
  AppendLong(static_cast<int64_t>(total), out);
  AppendInt(count, out);
  for (const FileRange& range : ranges) AppendLong(range.length, out);
  AppendInt(count, out);
  for (const FileRange& range : ranges) AppendText(range.path, out);
  AppendInt(count, out);
  for (const FileRange& range : ranges) AppendLong(range.start, out);
}

absl::Status CheckHeader(absl::string_view file) {
  WritableReader reader(file);
  const absl::string_view magic = reader.ReadBytes(kSplitMagic.size());
  if (reader.ok() && magic != kSplitMagic) {
    return Invalid("wrong magic: the file does not start with ", kSplitMagic);
  }
  const int32_t version = reader.ReadInt();
  if (reader.ok() && version != kSplitVersion) {
    return Invalid("unsupported version ", version, "; expected ",
                   kSplitVersion);
  }
  return reader.status();
}

}  // namespace

SplitKind InputSplit::kind() const {
  if (class_name == kFileSplitClass || class_name == kOldFileSplitClass) {
    return SplitKind::kFile;
  }
  if (class_name == kItemSplitClass) return SplitKind::kItem;
  return IsLibraryClass(class_name, "CombineFileSplit")
             ? SplitKind::kCombineFile
             : SplitKind::kOpaque;
}

bool HasCopies(std::span<const FileRange> ranges) {
  return std::ranges::any_of(
      ranges, [](const FileRange& range) { return !range.copies.empty(); });
}

std::string Describe(const InputSplit& split) {
  if (split.kind() == SplitKind::kItem) return "item " + split.item;
  if (split.ranges.empty()) return "a split of class " + split.class_name;
  const FileRange& first = split.ranges.front();
  std::string text =
      absl::StrCat(first.path, ":", first.start, "+", first.length);
  if (split.ranges.size() > 1) {
    absl::StrAppend(&text, " and ", split.ranges.size() - 1, " more");
  }
  return text;
}

absl::StatusOr<InputSplit> DecodeInputSplit(absl::string_view bytes) {
  WritableReader reader(bytes);
  InputSplit split{.class_name = std::string(reader.ReadText())};
  if (IsLibraryClass(split.class_name, "TaggedInputSplit")) {
    SplitTag& tag = split.tag.emplace();
    tag.class_name =
        std::exchange(split.class_name, std::string(reader.ReadText()));
    tag.input_format = std::string(reader.ReadText());
    tag.mapper = std::string(reader.ReadText());
  }
  switch (split.kind()) {
    case SplitKind::kFile:
      split.ranges.push_back(ReadFileSplit(reader, split.class_name));
      break;
    case SplitKind::kCombineFile: {
      ASSIGN_OR_RETURN(split.ranges, ReadCombineFileSplit(reader));
      break;
    }
    case SplitKind::kItem:
      split.item = std::string(reader.ReadText());
      break;
    case SplitKind::kOpaque:
      split.opaque_body = std::string(reader.rest());
      break;
  }
  if (!split.ranges.empty()) ReadCopiesOf(split.ranges, reader);
  RETURN_IF_ERROR(reader.status());
  return split;
}

void AppendInputSplit(const InputSplit& split, std::string& out) {
  if (split.tag) AppendText(split.tag->class_name, out);
  AppendText(split.class_name, out);
  if (split.tag) {
    AppendText(split.tag->input_format, out);
    AppendText(split.tag->mapper, out);
  }
  switch (split.kind()) {
    case SplitKind::kFile:
      AppendText(split.ranges.front().path, out);
      AppendLong(split.ranges.front().start, out);
      AppendLong(split.ranges.front().length, out);
      break;
    case SplitKind::kCombineFile:
      AppendCombineFileSplit(split.ranges, out);
      break;
    case SplitKind::kItem:
      AppendText(split.item, out);
      break;
    case SplitKind::kOpaque:
      out += split.opaque_body;
      break;
  }
  AppendCopiesOf(split.ranges, out);
}

absl::Status ForEachInputSplit(
    absl::string_view file, std::span<const TaskSplitMetaInfo> index,
    absl::FunctionRef<void(const TaskSplitMetaInfo&, const InputSplit&)>
        visit) {
  RETURN_IF_ERROR(CheckHeader(file));
  // A record ends where the next begins, in whatever order they are listed.
  const auto size = static_cast<int64_t>(file.size());
  std::vector<int64_t> starts;
  ReserveInHugePages(starts, index.size() + 1);
  for (const TaskSplitMetaInfo& meta : index) {
    starts.push_back(meta.split_index.start_offset);
  }
  starts.push_back(size);
  const bool are_in_order =
      std::ranges::adjacent_find(starts, std::greater_equal()) == starts.end();
  if (!are_in_order) std::ranges::sort(starts);

  for (size_t i = 0; i < index.size(); ++i) {
    const int64_t start = index[i].split_index.start_offset;
    if (start < kFirstRecordOffset || start >= size) {
      return Invalid("the file is cut off or ", kMetaInfoFileName,
                     " is damaged: split ", i, " should start at byte ", start,
                     " of ", size);
    }
    const int64_t end =
        are_in_order ? starts[i + 1] : *std::ranges::upper_bound(starts, start);
    const absl::StatusOr<InputSplit> split =
        DecodeInputSplit(file.substr(start, end - start));
    if (!split.ok()) return Annotate(absl::StrCat("split ", i), split.status());
    visit(index[i], *split);
  }
  return absl::OkStatus();
}

}  // namespace jobtracker
