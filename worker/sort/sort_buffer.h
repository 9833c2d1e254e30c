#ifndef WORKER_SORT_SORT_BUFFER_H_
#define WORKER_SORT_SORT_BUFFER_H_

#include <cstddef>
#include <cstdint>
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
  explicit SortBuffer(const SortSettings& settings);
  SortBuffer(const SortBuffer&) = delete;
  ~SortBuffer();

  bool HasRoomFor(size_t line_size) const {
    return text_size_ + line_size + kSortOverread +
               (entry_count_ + 1) * sizeof(SortEntry) <=
           arena_.size_bytes();
  }
  // It must have room for the line.
  absl::Status Add(const StoredLine& line, int32_t partition);

  // Empties it into `out`, as one segment for each partition.
  absl::StatusOr<std::vector<Segment>> WriteSorted(int32_t partitions,
                                                   SegmentWriter& out);

 private:
  // A place in the hash table of lines.
  struct Seen {
    uint32_t hash = 0;
    // The entry's number. Zero if the place is free.
    uint32_t entry = 0;
  };

  // Takes out those of the newest lines that are held already, and counts them.
  void FoldRepeats();
  // Counts the line once more, if an older entry has it. Otherwise the table
  // notes that its entry is to be the next one.
  bool CountRepeat(const SortEntry& added, uint32_t hash);
  Seen& PlaceOf(size_t hash) { return table_[hash & (table_size_ - 1)]; }
  // The first is number 1.
  SortEntry& Entry(size_t number) { return arena_[arena_.size() - number]; }
  char* text() const { return reinterpret_cast<char*>(arena_.data()); }

  const SortSettings& settings_;
  // Lines fill it from the front, and their entries from the back.
  std::span<SortEntry> arena_;
  size_t text_size_ = 0;
  size_t entry_count_ = 0;

  const size_t table_size_;
  std::vector<Seen> table_;
  // Looking for repeats pays only if there are some, so it pauses after a trial
  // that has found few.
  size_t batches_until_trial_;
  size_t batches_in_trial_ = 0;
  size_t repeats_in_trial_ = 0;
  size_t lines_in_batch_ = 0;
};

}  // namespace jobtracker

#endif  // WORKER_SORT_SORT_BUFFER_H_
