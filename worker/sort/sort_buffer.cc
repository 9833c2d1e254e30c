#include "worker/sort/sort_buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "absl/hash/hash.h"
#include "base/huge_pages.h"
#include "base/status.h"

namespace jobtracker {
namespace {

constexpr size_t kLinesPrefetched = 16;
// The rank of an entry whose partition is yet to be found.
constexpr uint64_t kNoPartition = UINT64_MAX;

constexpr size_t kLongestRepeatedLine = 256;
// The hash table takes at most this part of the sort memory.
constexpr size_t kMemoryOverTable = 32;
constexpr size_t kLargestTableBytes = 4 << 20;
constexpr size_t kPlacesTried = 4;
// So many lines are looked up together, so that their cache misses overlap.
constexpr size_t kBatchLines = 64;
// A map with fewer than these does not pay for making the table.
constexpr size_t kBatchesBeforeFirstTrial = 64;
constexpr size_t kTrialBatches = 1024;
constexpr size_t kLeastRepeatsInTrial = kTrialBatches * kBatchLines / 8;
constexpr size_t kBatchesBetweenTrials = 16 * kTrialBatches;

// Empty if no memory can be had. Pages take none until they are used.
std::span<SortEntry> MapArena(size_t bytes) {
  for (size_t size = bytes / sizeof(SortEntry); size > 0; size /= 2) {
    bytes = size * sizeof(SortEntry);
    void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) continue;
    // A small map uses only the two ends, and would have to wait for huge pages
    // there to be cleared.
    if (bytes > 2 * kHugePageBytes) {
      PreferHugePages(static_cast<char*>(start) + kHugePageBytes,
                      bytes - 2 * kHugePageBytes);
    }
    return {static_cast<SortEntry*>(start), size};
  }
  return {};
}

}  // namespace

SortBuffer::SortBuffer(const SortSettings& settings, int32_t partitions)
    : settings_(settings),
      partitions_(partitions),
      table_size_(std::bit_floor(
          std::min(settings.memory / kMemoryOverTable, kLargestTableBytes) /
          sizeof(Seen))),
      batches_until_trial_(table_size_ > 0 ? kBatchesBeforeFirstTrial
                                           : SIZE_MAX) {
  arena_ = MapArena(settings.memory - table_size_ * sizeof(Seen));
}

SortBuffer::~SortBuffer() { munmap(arena_.data(), arena_.size_bytes()); }

absl::Status SortBuffer::Add(const StoredLine& line,
                             std::optional<int32_t> partition) {
  Entry(++entry_count_) = {
      .rank = partition ? static_cast<uint64_t>(*partition) : kNoPartition,
      .offset = static_cast<uint32_t>(text_size_),
      .size = static_cast<uint32_t>(line.size),
      .count = 1};
  const auto copy = [this](absl::string_view piece) {
    text_size_ += piece.copy(text() + text_size_, piece.size());
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(line.head.size() == line.size
                      ? copy(line.head)
                      : line.ForEachPiece(line.size, copy));
  text()[text_size_++] = '\n';
  bytes_added_ += line.size + 1;
  if (entry_count_ + 1 - batch_start_ == kBatchLines) {
    if (LooksForRepeats()) FoldRepeats();
    EndBatch();
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Segment>> SortBuffer::WriteSorted(
    SegmentWriter& out) {
  EndBatch();
  const std::span<SortEntry> entries = arena_.last(entry_count_);
  SortEntries(entries, text(), settings_);
  std::vector<Segment> segments;
  size_t next = 0;
  for (int32_t partition = 0; partition < partitions_; ++partition) {
    for (;
         next < entries.size() && std::cmp_equal(entries[next].rank, partition);
         ++next) {
      if (next + kLinesPrefetched < entries.size()) {
        const SortEntry& later = entries[next + kLinesPrefetched];
        __builtin_prefetch(text() + later.offset);
        __builtin_prefetch(text() + later.offset + later.size / 2);
        __builtin_prefetch(text() + later.offset + later.size);
      }
      const SortEntry& entry = entries[next];
      for (uint32_t i = 0; i < entry.count; ++i) {
        RETURN_IF_ERROR(out.Append({text() + entry.offset, entry.size + 1}));
      }
    }
    segments.push_back(out.EndSegment());
  }
  text_size_ = entry_count_ = bytes_added_ = 0;
  batch_start_ = 1;
  table_.clear();
  return segments;
}

void SortBuffer::EndBatch() {
  for (; batch_start_ <= entry_count_; ++batch_start_) {
    SortEntry& entry = Entry(batch_start_);
    const absl::string_view key = settings_.KeyOf(entry.In(text()).line);
    entry.key_size = static_cast<uint32_t>(key.size());
    if (entry.rank == kNoPartition) {
      entry.rank = settings_.PartitionOf(key, partitions_);
    }
  }
}

bool SortBuffer::LooksForRepeats() {
  if (batches_until_trial_ > 0) {
    --batches_until_trial_;
    return false;
  }
  if (++batches_in_trial_ % kTrialBatches == 0 &&
      std::exchange(repeats_in_trial_, 0) < kLeastRepeatsInTrial) {
    batches_until_trial_ = kBatchesBetweenTrials;
  }
  return true;
}

void SortBuffer::FoldRepeats() {
  if (table_.empty()) table_.resize(table_size_);
  const size_t first = batch_start_;
  std::array<uint32_t, kBatchLines> hashes;
  for (size_t i = 0; i < kBatchLines; ++i) {
    const absl::string_view line = Entry(first + i).In(text()).line;
    hashes[i] = absl::HashOf(line.substr(0, kLongestRepeatedLine));
    __builtin_prefetch(&PlaceOf(hashes[i]));
  }
  // A look-up goes from the table to an entry, and from there to the text.
  const auto likely_entry = [this](uint32_t hash) -> const SortEntry& {
    return Entry(std::max<uint32_t>(PlaceOf(hash).entry, 1));
  };
  for (const uint32_t hash : hashes) __builtin_prefetch(&likely_entry(hash));
  for (const uint32_t hash : hashes) {
    __builtin_prefetch(text() + likely_entry(hash).offset);
  }

  // The batch is taken out, and the lines that are new go back in.
  entry_count_ = first - 1;
  text_size_ = Entry(first).offset;
  for (size_t i = 0; i < kBatchLines; ++i) {
    SortEntry added = Entry(first + i);
    if (added.size <= kLongestRepeatedLine && CountRepeat(added, hashes[i])) {
      ++repeats_in_trial_;
      continue;
    }
    if (added.offset != text_size_) {
      std::memmove(text() + text_size_, text() + added.offset, added.size + 1);
      added.offset = static_cast<uint32_t>(text_size_);
    }
    text_size_ += added.size + 1;
    Entry(++entry_count_) = added;
  }
}

bool SortBuffer::CountRepeat(const SortEntry& added, uint32_t hash) {
  // If all places are taken, the line displaces the last one's. That one is
  // then merely held twice.
  Seen* seen = nullptr;
  for (size_t i = 0; i < kPlacesTried; ++i) {
    seen = &PlaceOf(hash + i);
    if (seen->entry == 0) break;
    if (seen->hash != hash) continue;
    SortEntry& held = Entry(seen->entry);
    if (held.In(text()).line != added.In(text()).line ||
        (added.rank != kNoPartition && added.rank != held.rank) ||
        held.count == UINT32_MAX) {
      break;
    }
    ++held.count;
    return true;
  }
  *seen = {hash, static_cast<uint32_t>(entry_count_ + 1)};
  return false;
}

}  // namespace jobtracker
