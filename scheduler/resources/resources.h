#ifndef SCHEDULER_RESOURCES_RESOURCES_H_
#define SCHEDULER_RESOURCES_RESOURCES_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <tuple>

namespace jobtracker {

enum class Resource : uint8_t {
#define RESOURCE(name) k##name,
#include "scheduler/resources/resources.def"
#undef RESOURCE
};

inline constexpr std::array kAllResources = {
#define RESOURCE(name) Resource::k##name,
#include "scheduler/resources/resources.def"  // NOLINT(*-duplicate-include)
#undef RESOURCE
};

// Each task needs exactly one of these, beside any other resources. Tasks that
// need the same kind of slot compete with each other.
inline constexpr std::array kSlotResources = {
    Resource::kMapSlots, Resource::kReduceSlots, Resource::kStepSlots};

// One T for each resource.
template <typename T>
class PerResource {
 public:
  constexpr T& operator[](Resource resource) {
    return values_[static_cast<size_t>(resource)];
  }
  constexpr const T& operator[](Resource resource) const {
    return values_[static_cast<size_t>(resource)];
  }
  bool operator==(const PerResource&) const = default;

 private:
  std::array<T, kAllResources.size()> values_ = {};
};

// An amount of each resource: what a worker has, a task needs or a queue holds.
class Resources : public PerResource<int64_t> {
 public:
  // That much of one resource, and none of the others.
  static constexpr Resources Of(Resource resource, int64_t amount) {
    Resources resources;
    resources[resource] = amount;
    return resources;
  }

  // `amount(resource)` of each.
  template <typename Function>
  static constexpr Resources Each(Function amount) {
    Resources resources;
    ForEach([&](Resource r) { resources[r] = amount(r); });
    return resources;
  }

  bool empty() const {
    int64_t bits = 0;
    ForEach([&](Resource r) { bits |= (*this)[r]; });
    return bits == 0;
  }

  // Whether this has at least as much as `other` of every resource.
  bool Covers(const Resources& other) const {
    bool covers = true;
    ForEach([&](Resource r) { covers &= (*this)[r] >= other[r]; });
    return covers;
  }

  // Whether both have some of the same resource.
  bool Overlaps(const Resources& other) const {
    return !Min(*this, other).empty();
  }

  // How many tasks that each take `need` would fit into this.
  int64_t CountFitting(const Resources& need) const {
    int64_t count = std::numeric_limits<int64_t>::max();
    for (const Resource r : kAllResources) {
      if (need[r] > 0) count = std::min(count, (*this)[r] / need[r]);
    }
    return count;
  }

  // Subtracts, and leaves zero where `other` has more.
  Resources MinusOrZero(const Resources& other) const {
    return Each([&](Resource r) {
      return std::max<int64_t>((*this)[r] - other[r], 0);
    });
  }

  Resources& operator+=(const Resources& other) {
    return *this = *this + other;
  }
  Resources& operator-=(const Resources& other) {
    return *this = *this - other;
  }
  friend Resources operator+(const Resources& a, const Resources& b) {
    return Each([&](Resource r) { return a[r] + b[r]; });
  }
  friend Resources operator-(const Resources& a, const Resources& b) {
    return Each([&](Resource r) { return a[r] - b[r]; });
  }
  friend Resources operator*(const Resources& a, int64_t factor) {
    return Each([&](Resource r) { return a[r] * factor; });
  }
  friend Resources Min(const Resources& a, const Resources& b) {
    return Each([&](Resource r) { return std::min(a[r], b[r]); });
  }
  friend Resources Max(const Resources& a, const Resources& b) {
    return Each([&](Resource r) { return std::max(a[r], b[r]); });
  }

 private:
  // A loop that is always unrolled, since every heartbeat runs it many times.
  template <typename Function>
  static constexpr void ForEach(Function visit) {
    std::apply([&](auto... each) { (visit(each), ...); }, kAllResources);
  }
};

}  // namespace jobtracker

#endif  // SCHEDULER_RESOURCES_RESOURCES_H_
