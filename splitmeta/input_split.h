// job.split: what each task reads. Workers look inside it. The tracker does so
// only for a worker that asks it to.

#ifndef SPLITMETA_INPUT_SPLIT_H_
#define SPLITMETA_INPUT_SPLIT_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "splitmeta/file_identity.h"
#include "splitmeta/split_meta_info.h"

namespace jobtracker {

inline constexpr absl::string_view kSplitFileName = "job.split";
inline constexpr absl::string_view kSplitMagic = "SPL";
inline constexpr int32_t kSplitVersion = 1;
inline constexpr absl::string_view kFileSplitClass =
    "org.apache.hadoop.mapreduce.lib.input.FileSplit";
inline constexpr absl::string_view kCombineFileSplitClass =
    "org.apache.hadoop.mapreduce.lib.input.CombineFileSplit";
// Our own, for a job with no files. Its body is one text.
inline constexpr absl::string_view kItemSplitClass = "jobtracker.ItemSplit";

struct FileRange {
  std::string path;  // A Hadoop path: never percent-encoded.
  int64_t start = 0;
  int64_t length = 0;
  // Empty if nothing is known of the file. It follows the split in its
  // record, where Hadoop's own code does not look.
  std::vector<FileCopy> copies;

  bool operator==(const FileRange&) const = default;
};

// What `MultipleInputs` wraps around a split.
struct SplitTag {
  std::string class_name;
  std::string input_format;
  std::string mapper;

  bool operator==(const SplitTag&) const = default;
};

enum class SplitKind : uint8_t { kFile, kCombineFile, kItem, kOpaque };

struct InputSplit {
  std::string class_name = std::string(kFileSplitClass);
  std::optional<SplitTag> tag;
  // One for kFile, any number for kCombineFile, and none for the others.
  std::vector<FileRange> ranges;
  std::string item;
  // For kOpaque, the bytes that only its Java class understands.
  std::string opaque_body;

  SplitKind kind() const;
  bool operator==(const InputSplit&) const = default;
};

bool HasCopies(std::span<const FileRange> ranges);

// Such as "file:/data/a.txt:0+1024", as Hadoop shows a split.
std::string Describe(const InputSplit& split);

// Decodes the record that starts `bytes`. A record has no length of its own,
// so an opaque one takes all of them. kOutOfRange means that it goes on.
absl::StatusOr<InputSplit> DecodeInputSplit(absl::string_view bytes);

void AppendInputSplit(const InputSplit& split, std::string& out);

// Checks a whole job.split and hands over each split, in the order of `index`.
absl::Status ForEachInputSplit(
    absl::string_view file, std::span<const TaskSplitMetaInfo> index,
    absl::FunctionRef<void(const TaskSplitMetaInfo&, const InputSplit&)> visit);

}  // namespace jobtracker

#endif  // SPLITMETA_INPUT_SPLIT_H_
