#ifndef CLI_TERMINAL_PROGRESS_H_
#define CLI_TERMINAL_PROGRESS_H_

#include <deque>
#include <string>
#include <utility>

#include "base/time.h"

namespace jobtracker::cli {

// Tells of a job's progress on standard error: a bar that is drawn over on a
// terminal, and else a line for each change.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  // Takes the bar away.
  ~ProgressDisplay();

  // `share` is from 0 to 1. A `remark` is told once, on a line that stays.
  void Show(double share, const std::string& tasks, const std::string& remark);

 private:
  // By the pace of late. Empty while that is not known.
  std::string EstimateRest(double share);

  const bool is_terminal_;
  std::string last_told_;
  std::deque<std::pair<Time, double>> history_;
};

}  // namespace jobtracker::cli

#endif  // CLI_TERMINAL_PROGRESS_H_
