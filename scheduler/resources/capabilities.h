#ifndef SCHEDULER_RESOURCES_CAPABILITIES_H_
#define SCHEDULER_RESOURCES_CAPABILITIES_H_

#include <bit>
#include <cstdint>
#include <vector>

namespace jobtracker {

// A set of the API's Capability values, by their numbers. The scheduler only
// compares such sets, so it has names for very few of them.
class Capabilities {
 public:
  static constexpr int kFirstToDeclare = 22;
  static constexpr int kPlanning = 26;
  static constexpr int kLast = 26;

  static constexpr Capabilities All() { return UpTo(kLast); }
  // What a worker that declares nothing is taken to have. Its runners say which
  // of those jobs it gets.
  static constexpr Capabilities OfUndeclaredWorker() {
    return UpTo(kFirstToDeclare - 1);
  }
  // Both ignore a number that this release does not know.
  template <typename Numbers>
  static Capabilities Of(const Numbers& numbers) {
    Capabilities set;
    for (const int number : numbers) set.Add(number);
    return set;
  }
  constexpr void Add(int number) {
    if (number >= 1 && number <= kLast) bits_ |= uint64_t{1} << number;
  }

  constexpr Capabilities() = default;
  bool operator==(const Capabilities&) const = default;
  Capabilities& operator|=(Capabilities other) {
    bits_ |= other.bits_;
    return *this;
  }
  Capabilities& operator&=(Capabilities other) {
    bits_ &= other.bits_;
    return *this;
  }

  bool Includes(Capabilities other) const { return other.Minus(*this).empty(); }
  Capabilities Minus(Capabilities other) const {
    return Capabilities(bits_ & ~other.bits_);
  }
  bool empty() const { return bits_ == 0; }
  int size() const { return std::popcount(bits_); }
  // In order.
  std::vector<int> numbers() const {
    std::vector<int> numbers;
    for (uint64_t rest = bits_; rest != 0; rest &= rest - 1) {
      numbers.push_back(std::countr_zero(rest));
    }
    return numbers;
  }

 private:
  constexpr explicit Capabilities(uint64_t bits) : bits_(bits) {}
  static constexpr Capabilities UpTo(int last) {
    return Capabilities((uint64_t{2} << last) - 2);
  }

  uint64_t bits_ = 0;
};

}  // namespace jobtracker

#endif  // SCHEDULER_RESOURCES_CAPABILITIES_H_
