#include "scheduler/task_durations.h"

#include <algorithm>
#include <numeric>

namespace jobtracker {
namespace {

constexpr size_t kRecentMaps = 512;
// With no evidence at all. Decisions compare durations with each other, so its
// value matters little.
constexpr Duration kFirstGuess = std::chrono::seconds(1);

}  // namespace

void JobDurations::Add(Duration duration, int64_t input_length) {
  ++count_;
  total_ += duration;
  total_length_ += static_cast<double>(std::max<int64_t>(input_length, 0));
}

Duration JobDurations::Mean() const {
  return std::max(total_ / count_, Duration(1));
}

Duration JobDurations::ExpectedFor(int64_t input_length) const {
  if (total_length_ == 0) return Mean();
  const double ratio = static_cast<double>(input_length) /
                       (total_length_ / static_cast<double>(count_));
  return Scale(Mean(), std::clamp(ratio, 1.0, 1e6));
}

void ClusterDurations::Add(Duration duration) {
  duration = std::max(duration, Duration(1));
  if (recent_.size() < kRecentMaps) {
    recent_.push_back(duration);
  } else {
    recent_[count_ % kRecentMaps] = duration;
  }
  // Sorting now and then keeps the cost of a map constant.
  if (++count_ % static_cast<int64_t>(recent_.size() / 2 + 1) != 0) return;
  sorted_ = recent_;
  std::ranges::sort(sorted_);
  sum_from_.resize(sorted_.size());
  std::partial_sum(sorted_.rbegin(), sorted_.rend(), sum_from_.rbegin());
}

Duration ClusterDurations::ExpectedAfter(Duration elapsed) const {
  const auto longer = std::ranges::upper_bound(sorted_, elapsed);
  if (longer != sorted_.end()) {
    return sum_from_[longer - sorted_.begin()] / (sorted_.end() - longer);
  }
  // Longer than any seen: take it to be half way.
  return std::max(2 * elapsed, sorted_.empty() ? kFirstGuess : Duration(1));
}

}  // namespace jobtracker
