#include "scheduler/resources/named_units.h"

#include <algorithm>
#include <map>
#include <utility>

namespace jobtracker {

[[gnu::noinline]] NamedUnits::NamedUnits(UnitCounts counts) {
  std::erase_if(counts, [](const auto& entry) { return entry.second == 0; });
  if (!counts.empty()) counts_.reset(new UnitCounts(std::move(counts)));
}

void NamedUnits::SetToCombination(const NamedUnits& a, const NamedUnits& b,
                                  Operation combine) {
  UnitCounts counts = a.counts();
  counts.insert(b.counts().begin(), b.counts().end());
  for (auto& [name, count] : counts) count = combine(a[name], b[name]);
  *this = NamedUnits(std::move(counts));
}

const UnitCounts& NamedUnits::counts() const {
  static const auto* const kNone = new UnitCounts();
  return empty() ? *kNone : *counts_;
}

int64_t NamedUnits::operator[](const std::string& name) const {
  const auto found = counts().find(name);
  return found == counts().end() ? 0 : found->second;
}

bool NamedUnits::Covers(const NamedUnits& other) const {
  return std::ranges::all_of(other.counts(), [this](const auto& entry) {
    return (*this)[entry.first] >= entry.second;
  });
}

void NamedUnits::Deleter::operator()(const UnitCounts* counts) const {
  delete counts;
}

}  // namespace jobtracker
