#ifndef CLI_TERMINAL_PROGRESS_H_
#define CLI_TERMINAL_PROGRESS_H_

#include <deque>
#include <string>
#include <utility>

#include "base/time.h"
#include "jobtracker/v1/job.pb.h"

namespace jobtracker::cli {

// Shows a job's progress on standard error. A terminal gets a bar that is
// redrawn, and anything else a line for each change.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  // Erases the bar.
  ~ProgressDisplay();

  // A `remark` is printed once, on a line that stays.
  void Show(const v1::JobStatus& job, const std::string& tasks,
            const std::string& remark);

 private:
  // The tracker's estimate for the maps or, without one, what the recent rate
  // of progress suggests. Empty while neither is known.
  std::string DescribeTimeLeft(const v1::JobStatus& job);

  const bool is_terminal_;
  std::string last_printed_;
  std::deque<std::pair<Time, double>> history_;
};

}  // namespace jobtracker::cli

#endif  // CLI_TERMINAL_PROGRESS_H_
