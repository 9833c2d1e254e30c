#include "worker/shuffle/sorter.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"
#include "worker/shuffle/merger.h"

namespace jobtracker {
namespace {

uint64_t PrefixOf(absl::string_view key) {
  uint64_t prefix = 0;
  for (size_t i = 0; i < sizeof(prefix); ++i)
    prefix = prefix << 8 | (i < key.size() ? static_cast<uint8_t>(key[i]) : 0);
  return prefix;
}

}  // namespace

MapOutputSorter::MapOutputSorter(SortSettings settings, int32_t partitions,
                                 std::string scratch, KeepAlive keep_alive)
    : settings_(std::move(settings)),
      partitions_(partitions),
      scratch_(std::move(scratch)),
      keep_alive_(std::move(keep_alive)) {}

absl::Status MapOutputSorter::Write(absl::string_view bytes) {
  return joiner_.Add(bytes,
                     [this](absl::string_view line) { return Add(line); });
}

absl::Status MapOutputSorter::Close() {
  RETURN_IF_ERROR(
      joiner_.Finish([this](absl::string_view line) { return Add(line); }));
  const std::string directory = JoinPath(scratch_, kMapOutputDirectory);
  RETURN_IF_ERROR(MakeDirectories(directory));
  ASSIGN_OR_RETURN(SegmentWriter out,
                   SegmentWriter::Create(JoinPath(directory, kMapOutputFile)));
  std::vector<Segment> segments;
  if (spill_file_) {
    RETURN_IF_ERROR(Spill());
    RETURN_IF_ERROR(spill_file_->Flush());
    for (int32_t partition = 0; partition < partitions_; ++partition) {
      ASSIGN_OR_RETURN(segments.emplace_back(),
                       MergeInto(out, std::move(runs_[partition]), settings_,
                                 scratch_, keep_alive_));
    }
  } else {
    ASSIGN_OR_RETURN(segments, WriteSorted(out));
  }
  RETURN_IF_ERROR(out.Flush());
  // Nothing is synced: a worker that restarts has no use for its map output.
  ASSIGN_OR_RETURN(const auto index, LocalFileSystem().Create(
                                         JoinPath(directory, kMapOutputIndex)));
  return index->Write(EncodeIndex(segments));
}

absl::Status MapOutputSorter::Add(absl::string_view line) {
  ++lines_;
  const absl::string_view key = settings_.KeyOf(line);
  const int32_t partition = PartitionOf(key, partitions_);
  if (!HasRoomFor(line)) RETURN_IF_ERROR(Spill());
  if (!HasRoomFor(line)) {
    // It is a sorted run by itself.
    RETURN_IF_ERROR(spill_file_->Append(line));
    RETURN_IF_ERROR(spill_file_->Append("\n"));
    runs_[partition].push_back(spill_file_->EndSegment());
    return absl::OkStatus();
  }
  arena_[capacity_ - ++entries_] = {
      PrefixOf(key), partition, static_cast<uint32_t>(text_size_),
      static_cast<uint32_t>(key.size()), static_cast<uint32_t>(line.size())};
  text_size_ += line.copy(text_ + text_size_, line.size());
  text_[text_size_++] = '\n';
  return absl::OkStatus();
}

bool MapOutputSorter::HasRoomFor(absl::string_view line) const {
  return text_size_ + line.size() + 1 + (entries_ + 1) * sizeof(Entry) <=
         capacity_ * sizeof(Entry);
}

absl::Status MapOutputSorter::Spill() {
  if (!spill_file_) {
    ASSIGN_OR_RETURN(spill_file_,
                     SegmentWriter::Create(JoinPath(scratch_, "spills")));
  }

  ASSIGN_OR_RETURN(std::vector<Segment> segments, WriteSorted(*spill_file_));
  for (int32_t partition = 0; partition < partitions_; ++partition) {
    if (segments[partition].raw_size > 0)
      runs_[partition].push_back(std::move(segments[partition]));
  }
  return keep_alive_();
}

absl::StatusOr<std::vector<Segment>> MapOutputSorter::WriteSorted(
    SegmentWriter& out) {
  const std::span<Entry> entries(arena_.get() + capacity_ - entries_, entries_);
  const auto line_of = [this](const Entry& entry) {
    return KeyedLine{{text_ + entry.offset, entry.key_size},
                     {text_ + entry.offset, entry.size}};
  };
  std::ranges::sort(entries, [&](const Entry& a, const Entry& b) {
    if (a.partition != b.partition) return a.partition < b.partition;
    return a.prefix != b.prefix ? a.prefix < b.prefix : line_of(a) < line_of(b);
  });
  std::vector<Segment> segments;
  auto next = entries.begin();
  for (int32_t partition = 0; partition < partitions_; ++partition) {
    for (; next != entries.end() && next->partition == partition; ++next) {
      RETURN_IF_ERROR(out.Append({text_ + next->offset, next->size + 1}));
    }
    segments.push_back(out.EndSegment());
  }
  text_size_ = entries_ = 0;
  return segments;
}

}  // namespace jobtracker
