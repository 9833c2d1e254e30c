#ifndef BASE_PARALLEL_H_
#define BASE_PARALLEL_H_

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <thread>
#include <vector>

#include "absl/functional/function_ref.h"

namespace jobtracker {

// Calls `work` with each number below `count`, many at a time. It is for work
// that mostly waits, such as calls to other hosts.
inline void ForEachInParallel(size_t count,
                              absl::FunctionRef<void(size_t)> work,
                              size_t max_threads = 128) {
  std::atomic<size_t> next = 0;
  const auto work_on = [&] {
    for (size_t index = next++; index < count; index = next++) work(index);
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min(count, max_threads)) {
    helpers.emplace_back(work_on);
  }
  work_on();
}

}  // namespace jobtracker

#endif  // BASE_PARALLEL_H_
