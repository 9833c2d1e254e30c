#include "cli/terminal/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/terminal/output.h"

namespace jobtracker::cli {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";
constexpr int kBarWidth = 20;
constexpr Duration kRateWindow = std::chrono::minutes(5);

bool CanRedraw() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 &&
         (kind == nullptr || absl::string_view(kind) != "dumb");
}

size_t TerminalWidth() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0
             ? size.ws_col
             : 80;
}

std::string About(Duration time) {
  return "about " +
         FormatDuration(std::chrono::ceil<std::chrono::seconds>(time));
}

}  // namespace

ProgressDisplay::ProgressDisplay() : is_terminal_(CanRedraw()) {}

ProgressDisplay::~ProgressDisplay() {
  if (is_terminal_) std::fputs(kClearLine, stderr);
}

void ProgressDisplay::Show(const v1::JobStatus& job, const std::string& tasks,
                           const std::string& remark) {
  if (is_terminal_) std::fputs(kClearLine, stderr);
  const std::string line = is_terminal_     ? remark
                           : remark.empty() ? tasks
                                            : absl::StrCat(tasks, ". ", remark);
  if (!line.empty() && std::exchange(last_printed_, line) != line) {
    PrintToStderr(line);
  }
  if (!is_terminal_) return;
  const double share = std::clamp(job.progress(), 0.0, 1.0);
  const auto filled = static_cast<size_t>(share * kBarWidth);
  const std::string bar = absl::StrFormat(
      "[%-*s] %3d%% %s%s", kBarWidth, std::string(filled, '#'),
      static_cast<int>(share * 100), DescribeTimeLeft(job), tasks);
  // A line that wraps could not be redrawn.
  const size_t room = TerminalWidth() - 1;
  const size_t end = bar.size() > room ? bar.find_last_of(",;", room) : room;
  std::fputs(bar.substr(0, std::min(end, room)).c_str(), stderr);
}

std::string ProgressDisplay::DescribeTimeLeft(const v1::JobStatus& job) {
  const Time now = Now();
  const double share = job.progress();
  history_.emplace_back(now, share);
  while (now - history_.front().first > kRateWindow) history_.pop_front();
  if (job.maps_time_left_ms() > 0) {
    return About(Duration(job.maps_time_left_ms())) +
           (job.reduces().total() > 0 ? " left for maps; " : " left; ");
  }
  const auto [then, share_then] = history_.front();
  if (share - share_then < 1e-6 || share >= 1) return "";
  return About(Scale(now - then, (1 - share) / (share - share_then))) +
         " left; ";
}

}  // namespace jobtracker::cli
