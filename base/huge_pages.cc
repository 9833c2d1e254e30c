#include "base/huge_pages.h"

#include <sys/mman.h>

#include <memory>
#include <new>

namespace jobtracker {
namespace {

class HugePageResource final : public std::pmr::memory_resource {
  static std::align_val_t AlignmentFor(size_t bytes, size_t least) {
    return std::align_val_t{bytes < kHugePageBytes ? least : kHugePageBytes};
  }

  void* do_allocate(size_t bytes, size_t alignment) override {
    void* block = operator new(bytes, AlignmentFor(bytes, alignment));
    PreferHugePages(block, bytes);
    return block;
  }
  void do_deallocate(void* block, size_t bytes, size_t alignment) override {
    operator delete(block, AlignmentFor(bytes, alignment));
  }
  bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }
};

}  // namespace

void PreferHugePages(void* start, size_t bytes) {
  if (std::align(kHugePageBytes, kHugePageBytes, start, bytes) == nullptr)
    return;
  madvise(start, bytes - bytes % kHugePageBytes, MADV_HUGEPAGE);
}

std::pmr::memory_resource* HugePageHeap() {
  static auto& heap = *new HugePageResource;
  return &heap;
}

}  // namespace jobtracker
