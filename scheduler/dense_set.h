#ifndef SCHEDULER_DENSE_SET_H_
#define SCHEDULER_DENSE_SET_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace jobtracker {

// A set of objects that each have a small number, which the member `kNumber`
// gives. Every operation takes constant time and, unlike a hash set's, its
// order depends on nothing but the operations made.
template <typename T, auto kNumber>
class DenseSet {
 public:
  bool Contains(const T& item) const {
    const size_t number = NumberOf(item);
    return number < positions_.size() && positions_[number] != kAbsent;
  }

  void Insert(const T& item) {
    if (Contains(item)) return;
    const size_t number = NumberOf(item);
    if (number >= positions_.size()) positions_.resize(2 * number + 1, kAbsent);
    positions_[number] = static_cast<int32_t>(items_.size());
    items_.push_back(&item);
  }

  // The last item takes the erased one's place.
  void Erase(const T& item) {
    if (!Contains(item)) return;
    int32_t& position = positions_[NumberOf(item)];
    items_[position] = items_.back();
    positions_[NumberOf(*items_.back())] = position;
    items_.pop_back();
    position = kAbsent;
  }

  void Set(const T& item, bool member) { member ? Insert(item) : Erase(item); }

  void Clear() {
    for (const T* item : items_) positions_[NumberOf(*item)] = kAbsent;
    items_.clear();
  }

  // Makes room for the numbers below `count`, and for no more.
  void Reserve(size_t count) { positions_.resize(count, kAbsent); }

  // Wraps around, so that a counter walks the set in circles.
  const T& At(size_t index) const { return *items_[index % items_.size()]; }

  bool empty() const { return items_.empty(); }
  size_t size() const { return items_.size(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }

 private:
  static constexpr int32_t kAbsent = -1;

  static size_t NumberOf(const T& item) { return std::invoke(kNumber, item); }

  std::vector<const T*> items_;
  std::vector<int32_t> positions_;  // In `items_`, by number.
};

}  // namespace jobtracker

#endif  // SCHEDULER_DENSE_SET_H_
