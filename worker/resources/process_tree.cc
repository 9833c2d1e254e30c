#include "worker/resources/process_tree.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/processes.h"
#include "worker/process/task_user.h"

namespace jobtracker {
namespace {

// Shared pages are looked for only if the processes other than the largest have
// this share of the memory.
constexpr double kShareWorthChecking = 0.05;

// Empty if the process is gone.
std::string ReadProcFile(pid_t pid, absl::string_view name) {
  return ReadFile(absl::StrCat("/proc/", pid, "/", name)).value_or("");
}

// In bytes, from a line such as "RssAnon:  12 kB". Zero if there is none.
int64_t SizeIn(const std::string& text, absl::string_view name) {
  const std::string label = absl::StrCat("\n", name, ":");
  const size_t at = text.find(label);
  if (at == std::string::npos) return 0;
  return std::strtoll(&text[at + label.size()], nullptr, 10) << 10;
}

int64_t CpuTicksOf(pid_t pid) {
  // The fields after the name, which may hold anything, are numbered from 3.
  // Those from 14 to 17 are its own times and its reaped children's.
  constexpr size_t kFirstTime = 14 - 3;
  constexpr size_t kLastTime = 17 - 3;
  const std::string stat = ReadProcFile(pid, "stat");
  const std::vector<absl::string_view> fields =
      absl::StrSplit(absl::string_view(stat).substr(stat.rfind(')') + 1), ' ',
                     absl::SkipEmpty());
  int64_t sum = 0;
  for (size_t i = kFirstTime; i <= kLastTime && i < fields.size(); ++i) {
    if (int64_t ticks = 0; absl::SimpleAtoi(fields[i], &ticks)) sum += ticks;
  }
  return sum;
}

// Each page is divided among the processes that share it.
int64_t ProportionalMemoryOf(pid_t pid) {
  const std::string rollup = ReadProcFile(pid, "smaps_rollup");
  if (!rollup.empty())
    return SizeIn(rollup, "Pss_Anon") + SizeIn(rollup, "Pss_Shmem");
  // It is gone, or may not be looked into.
  const std::string status = ReadProcFile(pid, "status");
  return SizeIn(status, "RssAnon") + SizeIn(status, "RssShmem");
}

// If a process exits between two reads, the next one's share of their pages has
// grown, and those count twice. So a sum over `doubted_above` is checked: each
// is read again, and its smaller figure counts.
int64_t SumShares(const std::vector<pid_t>& pids, int64_t doubted_above) {
  std::vector<int64_t> shares;
  for (const pid_t pid : pids) shares.push_back(ProportionalMemoryOf(pid));
  if (std::reduce(shares.begin(), shares.end()) > doubted_above) {
    for (size_t i = 0; i < pids.size(); ++i) {
      shares[i] = std::min(shares[i], ProportionalMemoryOf(pids[i]));
    }
  }
  return std::reduce(shares.begin(), shares.end());
}

}  // namespace

TreeSample ProcessTree::Sample(int64_t exact_above) const {
  // Some of an owner's processes may be hidden even from that owner.
  const FilesAsWorker as_worker;
  TreeSample sample;
  int64_t ticks = 0;
  int64_t largest = 0;
  // A parent is read before its children, so one that it reaps meanwhile is not
  // counted twice.
  std::vector<pid_t> pids = {root_};
  std::vector<pid_t> measured;
  for (size_t i = 0; i < pids.size(); ++i) {
    const pid_t pid = pids[i];
    ticks += CpuTicksOf(pid);
    std::ranges::copy(ChildrenOf(pid), std::back_inserter(pids));
    if (pid == supervisor_) continue;
    std::string status = ReadProcFile(measured.emplace_back(pid), "status");
    // A main thread that has exited shows no memory, though others may run on.
    if (SizeIn(status, "RssAnon") == 0) {
      const std::vector<pid_t> threads = ThreadsOf(pid);
      if (threads.size() > 1) {
        status = ReadProcFile(measured.back() = threads.back(), "status");
      }
    }
    const int64_t memory =
        SizeIn(status, "RssAnon") + SizeIn(status, "RssShmem");
    sample.memory += memory;
    if (pid == root_) continue;
    largest = std::max(largest, memory);
    sample.most_mapped =
        std::max(sample.most_mapped, SizeIn(status, "RssFile"));
  }
  sample.cpu = Duration(ticks * 1000 / sysconf(_SC_CLK_TCK));

  const auto all = static_cast<double>(sample.memory);
  if (sample.memory > exact_above &&
      static_cast<double>(largest) < all * (1 - kShareWorthChecking)) {
    sample.memory = std::min(sample.memory, SumShares(measured, exact_above));
  }
  return sample;
}

}  // namespace jobtracker
