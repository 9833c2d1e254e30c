#ifndef SCHEDULER_CLUSTER_DENSE_SET_H_
#define SCHEDULER_CLUSTER_DENSE_SET_H_

#include <cstddef>
#include <vector>

namespace jobtracker {

inline constexpr int kNotInSet = -1;

// A set of objects that each remember their place in it, in the member
// `kPosition`. Every operation takes constant time and, unlike a hash set's,
// its order depends on nothing but the operations made.
template <typename T, int T::* kPosition>
class DenseSet {
 public:
  void Insert(T& item) {
    if (item.*kPosition != kNotInSet) return;
    item.*kPosition = static_cast<int>(items_.size());
    items_.push_back(&item);
  }

  // The last item takes the erased one's place.
  void Erase(T& item) {
    if (item.*kPosition == kNotInSet) return;
    items_[item.*kPosition] = items_.back();
    items_.back()->*kPosition = item.*kPosition;
    items_.pop_back();
    item.*kPosition = kNotInSet;
  }

  void Set(T& item, bool member) { member ? Insert(item) : Erase(item); }

  void Clear() {
    while (!empty()) Erase(*items_.back());
  }

  // Wraps around, so that a counter walks the set in circles.
  T& At(size_t index) const { return *items_[index % items_.size()]; }

  bool empty() const { return items_.empty(); }
  size_t size() const { return items_.size(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }

 private:
  std::vector<T*> items_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_CLUSTER_DENSE_SET_H_
