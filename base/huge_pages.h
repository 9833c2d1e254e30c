// For large arrays that are filled from end to end. With huge pages, filling
// one takes far fewer page faults, and reading it at random misses the TLB far
// less often.

#ifndef BASE_HUGE_PAGES_H_
#define BASE_HUGE_PAGES_H_

#include <cstddef>
#include <memory_resource>

namespace jobtracker {

inline constexpr size_t kHugePageBytes = 2 << 20;

// For the huge pages that lie wholly in the range. The kernel may decline.
void PreferHugePages(void* start, size_t bytes);

// For an empty vector or string.
template <typename Array>
void ReserveInHugePages(Array& array, size_t size) {
  array.reserve(size);
  PreferHugePages(array.data(), size * sizeof(*array.data()));
}

// The heap, with huge pages for the blocks that are large enough.
std::pmr::memory_resource* HugePageHeap();

}  // namespace jobtracker

#endif  // BASE_HUGE_PAGES_H_
