#include "scheduler/cluster/task_durations.h"

#include <algorithm>
#include <numeric>

namespace jobtracker {
namespace {

// Used until some map has finished. Decisions compare durations with each
// other, so its value matters little.
constexpr Duration kFirstGuess = std::chrono::seconds(1);

}  // namespace

void RecentDurations::Add(Duration duration) {
  duration = std::max(duration, Duration(1));
  if (recent_.size() < capacity_) {
    recent_.push_back(duration);
  } else {
    recent_[count_ % capacity_] = duration;
  }
  // Sorting now and then keeps the cost of a map constant.
  if (++count_ % static_cast<int64_t>(recent_.size() / 4 + 1) != 0) return;
  sorted_ = recent_;
  std::ranges::sort(sorted_);
  sum_from_.resize(sorted_.size());
  std::partial_sum(sorted_.rbegin(), sorted_.rend(), sum_from_.rbegin());
}

std::span<const Duration> RecentDurations::LongerThan(Duration elapsed) const {
  return {std::ranges::upper_bound(sorted_, elapsed), sorted_.end()};
}

Duration RecentDurations::ExpectedAfter(Duration elapsed) const {
  const size_t longer = LongerThan(elapsed).size();
  if (longer > 0) {
    return sum_from_[sorted_.size() - longer] / static_cast<int64_t>(longer);
  }
  // It has outlasted every map seen. The further past them it is, the longer
  // it is likely to go on.
  if (sorted_.empty()) return std::max(2 * elapsed, kFirstGuess);
  return elapsed + std::max(elapsed - sorted_.back(), elapsed / 10);
}

void StageDurations::Add(Duration duration, int64_t input_length) {
  recent_.Add(duration);
  total_ += duration;
  total_length_ += static_cast<double>(std::max<int64_t>(input_length, 0));
}

Duration StageDurations::Mean() const {
  return std::max(total_ / count(), Duration(1));
}

Duration StageDurations::ExpectedFor(int64_t input_length) const {
  if (total_length_ == 0) return Mean();
  const double ratio = static_cast<double>(input_length) /
                       (total_length_ / static_cast<double>(count()));
  return Scale(Mean(), std::clamp(ratio, 1.0, 1e6));
}

}  // namespace jobtracker
