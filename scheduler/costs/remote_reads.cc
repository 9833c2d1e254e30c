#include "scheduler/costs/remote_reads.h"

#include <array>
#include <numeric>

#include "scheduler/costs/forecast.h"

namespace jobtracker {
namespace {

constexpr size_t kMostVotes = 16;

}  // namespace

RemoteReads::RemoteReads(std::span<const double> slowdowns, int64_t attempts)
    : finished_attempts_(attempts) {
  for (const double slowdown :
       slowdowns.first(std::min(slowdowns.size(), kMostVotes))) {
    votes_.push_back({-1, slowdown});
  }
  if (!votes_.empty()) slowdown_ = MeanOfMiddleVotes();
}

void RemoteReads::AddVoteOfHost(HostId host, double slowdown, double spread) {
  const double tolerance = MostByChance(spread);
  // 1 if `value` is above `usual` by more than chance, -1 if below, else 0.
  const auto side = [tolerance](double value, double usual) {
    return (value > usual * tolerance ? 1 : 0) -
           (value < usual / tolerance ? 1 : 0);
  };
  if (const auto earlier = std::ranges::find(votes_, host, &Vote::voter);
      earlier != votes_.end() && side(slowdown, earlier->slowdown) == 0) {
    slowdown = (slowdown + earlier->slowdown) / 2;
  }
  ReplaceVote({host, slowdown});
  // If two hosts in a row are far off in one direction, the cost has changed,
  // and what came before no longer holds.
  if (votes_.size() >= 2 && side(slowdown, slowdown_) != 0 &&
      side(slowdown, slowdown_) == side(votes_[1].slowdown, slowdown_)) {
    votes_.resize(2);
    finished_attempts_ = 1;
  }
  slowdown_ = MeanOfMiddleVotes();
}

void RemoteReads::AddVoteOfJob(int32_t job, double slowdown) {
  ReplaceVote({job, slowdown});
  double sum = 0;
  for (const Vote& vote : votes_) sum += vote.slowdown;
  slowdown_ = sum / static_cast<double>(votes_.size());
}

void RemoteReads::ReplaceVote(const Vote& vote) {
  std::erase_if(votes_,
                [&vote](const Vote& old) { return old.voter == vote.voter; });
  if (votes_.size() == kMostVotes) votes_.pop_back();
  votes_.insert(votes_.begin(), vote);
}

// Of the middle half. Of two or three votes, the highest is left out.
double RemoteReads::MeanOfMiddleVotes() const {
  std::array<double, kMostVotes> buffer;
  const std::span<double> sorted(buffer.data(), votes_.size());
  std::ranges::transform(votes_, sorted.begin(), &Vote::slowdown);
  std::ranges::sort(sorted);
  const size_t low = sorted.size() / 4;
  const size_t high = sorted.size() == 1 ? 0 : std::max<size_t>(low, 1);
  const auto middle = sorted.subspan(low, sorted.size() - low - high);
  return std::reduce(middle.begin(), middle.end()) /
         static_cast<double>(middle.size());
}

}  // namespace jobtracker
