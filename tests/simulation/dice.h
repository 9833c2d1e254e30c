#ifndef TESTS_SIMULATION_DICE_H_
#define TESTS_SIMULATION_DICE_H_

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <numbers>
#include <random>

namespace jobtracker {

// Random numbers that a seed fixes on every machine, which the standard
// library's distributions do not promise.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  int Below(size_t limit) { return static_cast<int>(engine_() % limit); }
  int Between(int low, int high) { return low + Below(high - low + 1); }
  // Above 0 and below 1.
  double Fraction() {
    return (static_cast<double>(engine_() >> 11) + 0.5) / 0x1p53;
  }
  bool Chance(double probability) { return Fraction() < probability; }

  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

  double Exponential(double mean) { return -mean * std::log(Fraction()); }
  double LogNormal(double median, double sigma) {
    const double radius = std::sqrt(-2 * std::log(Fraction()));
    return median * std::exp(sigma * radius *
                             std::cos(2 * std::numbers::pi * Fraction()));
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace jobtracker

#endif  // TESTS_SIMULATION_DICE_H_
