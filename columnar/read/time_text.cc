#include "columnar/read/time_text.h"

#include <array>
#include <chrono>
#include <cstdlib>

namespace jobtracker::columnar {
namespace {

namespace chrono = std::chrono;

constexpr int64_t kFarthestDay = int64_t{30'000} * 366;
constexpr chrono::sys_days kFirstGregorianDay = chrono::year(1582) / 10 / 15;

// The day that has the same name in the Gregorian calendar as this one has in
// the Julian. That has a leap day every four years, as we do from 2000 to 2004.
chrono::sys_days RenameJulianDay(chrono::sys_days day) {
  using FourYears = chrono::duration<int64_t, std::ratio<1461 * 86400>>;
  // 1 March of the Julian year 0.
  constexpr chrono::sys_days kJulianStart = chrono::year(0) / 2 / 28;
  constexpr chrono::sys_days kOurStart = chrono::year(2000) / 3 / 1;
  const auto cycles = chrono::floor<FourYears>(day - kJulianStart);
  const chrono::year_month_day same_name =
      chrono::sys_days(kOurStart + chrono::days(day - kJulianStart - cycles));
  // A 29 February that we lack becomes 1 March.
  return same_name + chrono::years(4 * cycles.count() - 2000);
}

void AppendDigits(int64_t number, size_t count, std::string& text) {
  std::array<char, 9> digits;
  for (size_t i = count; i-- > 0; number /= 10) {
    digits[i] = static_cast<char>('0' + number % 10);
  }
  text.append(digits.data(), count);
}

}  // namespace

bool AppendDate(int64_t days, const Annotation& annotation, std::string& text) {
  if (days < -kFarthestDay || days > kFarthestDay) return false;
  chrono::sys_days day{chrono::days(days)};
  if (annotation.is_hybrid_calendar && day < kFirstGregorianDay) {
    day = RenameJulianDay(day);
  }
  const chrono::year_month_day date = day;
  const int year = static_cast<int>(date.year());
  if (year < 0) text += '-';
  AppendDigits(std::abs(year), std::abs(year) > 9999 ? 5 : 4, text);
  AppendDigits(static_cast<unsigned>(date.month()), 2, text += '-');
  AppendDigits(static_cast<unsigned>(date.day()), 2, text += '-');
  return true;
}

bool AppendTimestamp(int64_t seconds, int64_t nanoseconds,
                     const Annotation& annotation, std::string& text) {
  constexpr int64_t kFarthestSecond = kFarthestDay * 86400;
  if (seconds < -kFarthestSecond || seconds > kFarthestSecond) return false;
  const auto more =
      chrono::floor<chrono::seconds>(chrono::nanoseconds(nanoseconds));
  const int64_t fraction = (chrono::nanoseconds(nanoseconds) - more).count();
  chrono::seconds time = chrono::seconds(seconds) + more;
  if (annotation.zone != absl::UTCTimeZone()) {
    time += chrono::seconds(
        annotation.zone.At(absl::FromUnixSeconds(time.count())).offset);
  }
  const auto days = chrono::floor<chrono::days>(time);
  if (!AppendDate(days.count(), annotation, text)) return false;
  const chrono::hh_mm_ss clock(time - days);
  AppendDigits(clock.hours().count(), 2, text += ' ');
  AppendDigits(clock.minutes().count(), 2, text += ':');
  AppendDigits(clock.seconds().count(), 2, text += ':');
  if (fraction > 0) {
    AppendDigits(fraction, 9, text += '.');
    while (text.back() == '0') text.pop_back();
  }
  return true;
}

}  // namespace jobtracker::columnar
