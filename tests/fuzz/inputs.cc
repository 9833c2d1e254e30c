// What reads a job's input, and what orders its keys.

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "client/planning/items.h"
#include "splitmeta/key_fields.h"
#include "storage/codecs/decoder.h"
#include "storage/records/record_reader.h"
#include "tests/fuzz/targets.h"
#include "tests/support/bytes_stream.h"

namespace jobtracker::fuzz {
namespace {

// Nothing if it fails.
std::optional<std::string> RecordsOf(absl::string_view file,
                                     const RecordFormat& format,
                                     RecordRange range, size_t step) {
  std::array<char, 64> buffer;
  RecordReader reader(std::make_unique<BytesStream>(
                          file.substr(range.FirstByteNeeded(format)), step),
                      "file", format, range, buffer);
  for (std::string records;;) {
    const absl::StatusOr<absl::string_view> next = reader.Next();
    if (!next.ok()) return std::nullopt;
    if (next->empty()) return records;
    absl::StrAppend(&records, *next);
  }
}

void CheckSplitsAddUp(absl::string_view file, const RecordFormat& format) {
  const size_t step = file.size() % 7 + 1;
  const std::optional<std::string> whole =
      RecordsOf(file, format, {}, SIZE_MAX);
  const auto check = [&](int64_t cut, bool is_aligned) {
    const auto first =
        RecordsOf(file, format, {0, cut, false, is_aligned}, step);
    const auto second = RecordsOf(
        file, format, {cut, std::ssize(file), false, is_aligned}, step);
    Require((first && second) ? *first + *second == whole
                              : format.kind == RecordFormat::Kind::kCsv,
            "two splits do not add up to their file");
  };
  const std::array middle = {std::ssize(file) / 2};
  if (middle[0] < 3) return;
  check(middle[0], false);
  const auto starts =
      FindRecordStarts(std::make_unique<BytesStream>(file, step), format,
                       middle)
          .value();
  if (starts) check(starts->front(), true);
}

}  // namespace

void FuzzCodecs(absl::string_view bytes) {
  std::array<char, 4096> buffer;
  for (const char* name : {"input", "input.snappy", "input.deflate"}) {
    const auto file = Decode(
        std::make_unique<BytesStream>(bytes, bytes.size() % 97 + 1), name);
    for (int reads = 0;
         file.ok() && reads < 256 &&
         file->text->Read(buffer.data(), buffer.size()).value_or(0) > 0;) {
      ++reads;
    }
  }
}

// The file's first bytes are also a delimiter.
void FuzzRecords(absl::string_view bytes) {
  using enum RecordFormat::Kind;
  if (bytes.empty()) return;
  const std::string delimiter(bytes.substr(0, bytes.size() % 3 + 1));
  for (const RecordFormat& format : {RecordFormat{kLines},
                                     {kLines, 3},
                                     {kCsv},
                                     {kNul},
                                     {kDelimited, 1, delimiter}}) {
    CheckSplitsAddUp(bytes, format);
  }
}

// Key-field options, a separator and three keys, a line each.
void FuzzKeysAndItems(absl::string_view bytes) {
  PlanLines(std::make_unique<BytesStream>(bytes, 5), "items").IgnoreError();
  if (const auto range = ParseNumberRange(bytes);
      range.ok() && range->last - range->first < 100) {
    PlanNumbers(*range);
  }

  std::vector<absl::string_view> lines = absl::StrSplit(bytes, '\n');
  lines.resize(5);
  const auto fields = KeyFields::Parse(lines[0], lines[1]);
  if (!fields.ok()) return;
  const auto is_before = [&](size_t a, size_t b) {
    return fields->Compare(lines[a], lines[b]) < 0;
  };
  Require(!is_before(2, 2) && !(is_before(2, 3) && is_before(3, 2)) &&
              (!is_before(2, 4) || is_before(2, 3) || is_before(3, 4)),
          "keys have no order");
  Require(fields->PartitionOf(lines[2], 7) >= 0, "a partition is negative");
}

}  // namespace jobtracker::fuzz
