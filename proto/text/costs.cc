#include "proto/text/costs.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/text.h"

namespace jobtracker {
namespace {

std::string DescribeEvidence(const v1::LearnedCosts::Attempts& attempts) {
  if (attempts.of_job() + attempts.of_program() + attempts.of_cluster() == 0) {
    return "That is an estimate, which no attempt has confirmed.";
  }
  return absl::StrCat("That rests on ", Plural(attempts.of_job(), "attempt"),
                      " of this job, ", attempts.of_program(),
                      " of its program and ", attempts.of_cluster(),
                      " of the cluster.");
}

std::string DescribeTime(const v1::LearnedCosts& costs) {
  // At a petabyte a second, a split's length makes no difference.
  constexpr double kLeastSecondsPerByte = 1e-15;
  std::string text = absl::StrCat(
      "On its data, a map takes ",
      FormatDuration(Duration(std::llround(costs.fixed_seconds() * 1000))));
  if (costs.seconds_per_byte() >= kLeastSecondsPerByte) {
    const int64_t bytes =
        std::max<int64_t>(1, std::llround(1 / costs.seconds_per_byte()));
    const Duration time(std::llround(1000 * costs.seconds_per_byte() *
                                     static_cast<double>(bytes)));
    absl::StrAppend(&text, ", and ", bytes < 1024 ? FormatDuration(time) : "1s",
                    " more for each ", FormatSize(bytes));
  }
  return absl::StrCat(text, ". ", DescribeEvidence(costs.time_attempts()));
}

std::string DescribeSlowdown(absl::string_view where, double slowdown,
                             const v1::LearnedCosts::Attempts& attempts) {
  return absl::StrFormat("%s, it takes %.2f times as long. %s", where, slowdown,
                         DescribeEvidence(attempts));
}

}  // namespace

std::vector<std::string> DescribeCosts(const v1::JobExplanation& explanation) {
  const v1::LearnedCosts& costs = explanation.costs();
  if (!explanation.has_costs() || explanation.status().maps().total() == 0) {
    return {};
  }
  if (explanation.hosts() == 0) return {DescribeTime(costs)};
  return {DescribeTime(costs),
          DescribeSlowdown("In its data's rack", costs.rack_local_slowdown(),
                           costs.rack_local_attempts()),
          DescribeSlowdown("Away from its data", costs.off_rack_slowdown(),
                           costs.off_rack_attempts())};
}

std::string DescribeComparison(const v1::Comparison& comparison,
                               bool has_left) {
  return absl::StrCat("waiting was expected to cost ",
                      FormatDuration(Duration(comparison.wait_ms())),
                      has_left ? ", and a remote read "
                               : ", not clearly more than a remote read's ",
                      FormatDuration(Duration(comparison.cost_ms())));
}

}  // namespace jobtracker
