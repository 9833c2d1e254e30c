#include "server/convert/decoded_split.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "splitmeta/input_split.h"
#include "storage/file_system.h"
#include "storage/path.h"

namespace jobtracker {
namespace {

void DescribeIdentity(const FileIdentity& identity, v1::FileIdentity& out) {
  out.set_length(identity.length);
  out.set_inode(identity.inode);
  out.set_modified_time_ns(identity.modified_time_ns);
  out.set_sample_size(identity.sample_size);
  out.set_sample_crc32(identity.sample_crc32);
}

void DescribeRange(const FileRange& range, v1::FileSplit& out) {
  out.set_path(range.path);
  out.set_start(range.start);
  out.set_length(range.length);
  if (Path(range.path).is_local()) {
    // This only rewrites the text.
    out.set_local_path(LocalFileSystem().NativePath(range.path));
  }
  if (!range.copies.empty() && range.copies.front().identity) {
    DescribeIdentity(*range.copies.front().identity, *out.mutable_identity());
  }
}

}  // namespace

absl::StatusOr<v1::DecodeSplitResponse> DecodeSplitRecord(
    absl::string_view bytes) {
  const absl::StatusOr<InputSplit> split = DecodeInputSplit(bytes);
  if (!split.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat("the split's record is damaged or too long: ",
                     split.status().message()));
  }
  v1::DecodeSplitResponse response;
  if (split->kind() == SplitKind::kItem) {
    response.set_item(split->item);
    return response;
  }
  if (split->kind() != SplitKind::kFile) {
    return absl::FailedPreconditionError(
        "the split is neither a range of one file nor an item");
  }
  const FileRange& range = split->ranges.front();
  if (range.start < 0 || range.length < 0) {
    return absl::FailedPreconditionError(
        "the split has a negative start or length");
  }
  DescribeRange(range, *response.mutable_file());
  return response;
}

}  // namespace jobtracker
