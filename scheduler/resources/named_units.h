#ifndef SCHEDULER_RESOURCES_NAMED_UNITS_H_
#define SCHEDULER_RESOURCES_NAMED_UNITS_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "base/units.h"

namespace jobtracker {

// An amount of each resource that users have named, such as "gpu". Most tasks
// need none, and then this costs no more than a null pointer.
class NamedUnits {
 public:
  using Operation = absl::FunctionRef<int64_t(int64_t, int64_t)>;

  NamedUnits() = default;
  explicit NamedUnits(UnitCounts counts);
  NamedUnits(const NamedUnits& other) {
    if (!other.empty()) *this = NamedUnits(other.counts());
  }
  NamedUnits& operator=(const NamedUnits& other) {
    if (!empty() || !other.empty()) *this = NamedUnits(other.counts());
    return *this;
  }
  NamedUnits(NamedUnits&&) = default;
  NamedUnits& operator=(NamedUnits&&) = default;

  // Makes this `combine(a[name], b[name])` for each name that either has.
  // Either may be this.
  [[gnu::noinline]] void SetToCombination(const NamedUnits& a,
                                          const NamedUnits& b,
                                          Operation combine);

  bool empty() const { return counts_ == nullptr; }
  // None of them is zero.
  const UnitCounts& counts() const;
  int64_t operator[](const std::string& name) const;
  bool Covers(const NamedUnits& other) const;
  bool operator==(const NamedUnits& other) const {
    return (empty() && other.empty()) || counts() == other.counts();
  }

 private:
  // Out of line, so that the usual case stays small enough to be inlined.
  struct Deleter {
    [[gnu::noinline]] void operator()(const UnitCounts* counts) const;
  };

  std::unique_ptr<const UnitCounts, Deleter> counts_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_RESOURCES_NAMED_UNITS_H_
