#ifndef WORKER_SORT_SORT_BUFFER_H_
#define WORKER_SORT_SORT_BUFFER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "worker/shuffle/segment.h"
#include "worker/sort/entry_sort.h"
#include "worker/sort/sort_order.h"
#include "worker/sort/stored_line.h"

namespace jobtracker {

// Holds lines within the sort memory, until they are written out in order. A
// short line that comes again is mostly held once, with its count.
class SortBuffer {
 public:
  // `settings` must outlive this. If that much memory cannot be had, it takes
  // less.
  SortBuffer(const SortSettings& settings, int32_t partitions);
  SortBuffer(const SortBuffer&) = delete;
  ~SortBuffer();

  bool HasRoomFor(size_t line_size) const {
    return text_size_ + line_size + kSortOverread +
                   (entry_count_ + 1) * sizeof(SortEntry) <=
               arena_.size_bytes() &&
           bytes_added_ / kMostFolding <= arena_.size_bytes();
  }
  // It must have room for the line. Without `partition`, the line goes by its
  // key. Once a line has been given another partition than its key's, all later
  // ones must be given theirs.
  absl::Status Add(const StoredLine& line, std::optional<int32_t> partition);

  // Empties it into `out`, as one segment for each partition.
  absl::StatusOr<std::vector<Segment>> WriteSorted(SegmentWriter& out);

 private:
  // Repeats take no memory, so without this bound a mapper that prints one line
  // for ever would never fill the disk, and never be stopped.
  static constexpr size_t kMostFolding = 16;

  // A place in the hash table of lines.
  struct Seen {
    uint32_t hash = 0;
    // The entry's number. Zero if the place is free.
    uint32_t entry = 0;
  };

  // Finds the keys and partitions of the newest lines, the batch. That waits
  // until their repeats have been taken out.
  void EndBatch();
  bool LooksForRepeats();
  // Takes out the lines of the batch that are held already, and counts them.
  void FoldRepeats();
  // Counts the line once more, if an older entry has it. Otherwise the table
  // notes that its entry is to be the next one.
  bool CountRepeat(const SortEntry& added, uint32_t hash);
  Seen& PlaceOf(size_t hash) { return table_[hash & (table_size_ - 1)]; }
  // The first is number 1.
  SortEntry& Entry(size_t number) { return arena_[arena_.size() - number]; }
  char* text() const { return reinterpret_cast<char*>(arena_.data()); }

  const SortSettings& settings_;
  const int32_t partitions_;
  // Lines fill it from the front, and their entries from the back.
  std::span<SortEntry> arena_;
  size_t text_size_ = 0;
  size_t entry_count_ = 0;
  // With all repeats.
  size_t bytes_added_ = 0;
  // The number of the batch's first entry.
  size_t batch_start_ = 1;

  const size_t table_size_;
  std::vector<Seen> table_;
  // Looking for repeats pays only if there are some, so it pauses after a trial
  // that has found few.
  size_t batches_until_trial_;
  size_t batches_in_trial_ = 0;
  size_t repeats_in_trial_ = 0;
};

}  // namespace jobtracker

#endif  // WORKER_SORT_SORT_BUFFER_H_
