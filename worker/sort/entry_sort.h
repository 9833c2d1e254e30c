#ifndef WORKER_SORT_ENTRY_SORT_H_
#define WORKER_SORT_ENTRY_SORT_H_

#include <cstdint>
#include <span>

#include "worker/sort/sort_order.h"

namespace jobtracker {

// Stands for a line in some text. Sorting moves these, and not the lines.
struct SortEntry {
  KeyedLine In(const char* text) const {
    return {{text + offset, key_size}, {text + offset, size}};
  }

  // The line's partition, except during SortEntries. That keeps a few of the
  // line's bytes here, so that comparisons need not reach into the text.
  uint64_t rank;
  uint32_t offset;
  uint32_t key_size;
  uint32_t size;
  // How often the line has come.
  uint32_t count;
};

// How many bytes past the end of a line SortEntries may read.
inline constexpr size_t kSortOverread = sizeof(uint64_t);

// Orders the entries by partition, and then as `settings.ComesBefore` does.
void SortEntries(std::span<SortEntry> entries, const char* text,
                 const SortSettings& settings);

}  // namespace jobtracker

#endif  // WORKER_SORT_ENTRY_SORT_H_
