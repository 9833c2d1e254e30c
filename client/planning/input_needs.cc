#include "client/planning/input_needs.h"

#include "storage/path.h"

namespace jobtracker {

void InputNeeds::AddSplit(SplitKind kind) {
  switch (kind) {
    case SplitKind::kFile:
      needed_.insert(v1::CAPABILITY_FILE_SPLITS);
      break;
    case SplitKind::kCombineFile:
      needed_.insert(v1::CAPABILITY_COMBINED_SPLITS);
      break;
    case SplitKind::kItem:
      needed_.insert(v1::CAPABILITY_ITEM_SPLITS);
      break;
    case SplitKind::kOpaque:
      needed_.insert(v1::CAPABILITY_OPAQUE_SPLITS);
      break;
  }
}

void InputNeeds::AddRange(const FileRange& range) {
  if (stdin_mode_ == v1::CommandJob::STDIN_LINES) {
    needed_.insert(v1::CAPABILITY_LINES);
  }
  const Path path(range.path);
  if (path.is_local()) {
    if (!range.copies.empty() && !range.copies.front().identity) {
      needed_.insert(v1::CAPABILITY_UNSEEN_FILES);
    }
  } else if (!path.is_node() && stdin_mode_ != v1::CommandJob::STDIN_NONE) {
    needed_.insert(v1::CAPABILITY_HDFS);
  }
}

void InputNeeds::AddTo(v1::JobSpec& spec, bool are_all_plain) {
  if (!spec.has_command()) return;
  if (!are_all_plain) needed_.insert(v1::CAPABILITY_DECODING);
  spec.mutable_input_capabilities()->Assign(needed_.begin(), needed_.end());
}

}  // namespace jobtracker
