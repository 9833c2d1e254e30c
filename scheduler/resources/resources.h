#ifndef SCHEDULER_RESOURCES_RESOURCES_H_
#define SCHEDULER_RESOURCES_RESOURCES_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <tuple>
#include <utility>

#include "scheduler/resources/named_units.h"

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

constexpr bool IsSlot(Resource resource) {
  return resource == Resource::kMapSlots ||
         resource == Resource::kReduceSlots || resource == Resource::kStepSlots;
}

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
  static Resources Of(Resource resource, int64_t amount) {
    Resources resources;
    resources[resource] = amount;
    return resources;
  }

  // `amount(resource)` of each, and those units.
  template <typename Function>
  static Resources Each(Function amount, NamedUnits units = {}) {
    Resources resources;
    ForEach([&](Resource r) { resources[r] = amount(r); });
    resources.units_ = std::move(units);
    return resources;
  }

  const NamedUnits& units() const { return units_; }
  bool operator==(const Resources&) const = default;

  bool empty() const {
    int64_t bits = 0;
    ForEach([&](Resource r) { bits |= (*this)[r]; });
    return bits == 0 && units_.empty();
  }

  // Whether it has any of what all kinds of task share: anything but slots.
  bool has_shared() const {
    bool has_any = !units_.empty();
    ForEach([&](Resource r) { has_any |= !IsSlot(r) && (*this)[r] != 0; });
    return has_any;
  }
  // That part of it.
  Resources Shared() const {
    return Each([&](Resource r) { return IsSlot(r) ? 0 : (*this)[r]; }, units_);
  }

  // Whether this has at least as much as `other` of every resource.
  bool Covers(const Resources& other) const {
    bool covers = true;
    ForEach([&](Resource r) { covers &= (*this)[r] >= other[r]; });
    return covers && (other.units_.empty() || units_.Covers(other.units_));
  }

  // Whether both have some of the same resource.
  bool Overlaps(const Resources& other) const {
    return !Min(*this, other).empty();
  }

  // How many tasks that each take `need` this is enough for, with the fraction.
  double TimesCovering(const Resources& need) const {
    double times = std::numeric_limits<double>::infinity();
    PairWith(need, [&](double had, double needed) {
      times = std::min(times, had / needed);
    });
    return times;
  }
  int64_t CountFitting(const Resources& need) const {
    return static_cast<int64_t>(TimesCovering(need));
  }

  // The largest part that this is of any resource that `whole` has.
  double DominantShareOf(const Resources& whole) const {
    double share = 0;
    PairWith(whole, [&](double part, double all) {
      share = std::max(share, part / all);
    });
    return share;
  }

  // Subtracts, and leaves zero where `other` has more.
  Resources MinusOrZero(const Resources& other) const {
    return Combined(other, [](int64_t a, int64_t b) {
      return std::max<int64_t>(a - b, 0);
    });
  }

  Resources& operator+=(const Resources& other) {
    return CombineWith(other, std::plus());
  }
  Resources& operator-=(const Resources& other) {
    return CombineWith(other, std::minus());
  }
  friend Resources operator+(const Resources& a, const Resources& b) {
    return a.Combined(b, std::plus());
  }
  friend Resources operator-(const Resources& a, const Resources& b) {
    return a.Combined(b, std::minus());
  }
  friend Resources operator*(const Resources& a, int64_t factor) {
    return a.Combined(a, [=](int64_t x, int64_t) { return x * factor; });
  }
  friend Resources Min(const Resources& a, const Resources& b) {
    return a.Combined(b, [](int64_t x, int64_t y) { return std::min(x, y); });
  }
  friend Resources Max(const Resources& a, const Resources& b) {
    return a.Combined(b, [](int64_t x, int64_t y) { return std::max(x, y); });
  }

 private:
  // A loop that is always unrolled, since every heartbeat runs it many times.
  template <typename Function>
  static constexpr void ForEach(Function visit) {
    std::apply([&](auto... each) { (visit(each), ...); }, kAllResources);
  }

  // Calls `visit(ours, theirs)` for each resource that `other` has any of.
  template <typename Function>
  void PairWith(const Resources& other, Function visit) const {
    const auto pair = [&visit](int64_t ours, int64_t theirs) {
      if (theirs > 0)
        visit(static_cast<double>(ours), static_cast<double>(theirs));
    };
    ForEach([&](Resource r) { pair((*this)[r], other[r]); });
    if (other.units_.empty()) return;
    for (const auto& [name, count] : other.units_.counts()) {
      pair(units_[name], count);
    }
  }

  // Sets each amount of `result`, which may be this, to `combine` of this one's
  // and `other`'s.
  template <typename Function>
  void CombineInto(Resources& result, const Resources& other,
                   Function combine) const {
    ForEach([&](Resource r) { result[r] = combine((*this)[r], other[r]); });
    if (!units_.empty() || !other.units_.empty()) [[unlikely]] {
      result.units_.SetToCombination(units_, other.units_, combine);
    }
  }
  template <typename Function>
  Resources& CombineWith(const Resources& other, Function combine) {
    CombineInto(*this, other, combine);
    return *this;
  }
  template <typename Function>
  Resources Combined(const Resources& other, Function combine) const {
    Resources result;
    CombineInto(result, other, combine);
    return result;
  }

  NamedUnits units_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_RESOURCES_RESOURCES_H_
