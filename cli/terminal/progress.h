#ifndef CLI_TERMINAL_PROGRESS_H_
#define CLI_TERMINAL_PROGRESS_H_

#include <deque>
#include <string>
#include <utility>

#include "base/time.h"

namespace jobtracker::cli {

// Shows a job's progress on standard error. A terminal gets a bar that is
// redrawn, and anything else a line for each change.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  // Erases the bar.
  ~ProgressDisplay();

  // `share` is from 0 to 1. A `remark` is printed once, on a line that stays.
  void Show(double share, const std::string& tasks, const std::string& remark);

 private:
  // From the recent rate of progress. Empty while that is not known.
  std::string EstimateTimeLeft(double share);

  const bool is_terminal_;
  std::string last_printed_;
  std::deque<std::pair<Time, double>> history_;
};

}  // namespace jobtracker::cli

#endif  // CLI_TERMINAL_PROGRESS_H_
