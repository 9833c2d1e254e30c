#include "scheduler/placement/wait_or_go.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "scheduler/placement/wait_estimate.h"

namespace jobtracker {
namespace {

// A wait must exceed the cost of a remote read by this factor, since the read
// is certain and the wait is a guess.
constexpr double kWaitMargin = 1.3;
// While other jobs wait, a remote read's extra slot time is their loss too, so
// it counts this many times.
constexpr double kContentionFactor = 1.5;
// A job that has waited this many times the cost stops trusting the estimates.
constexpr double kPatience = 3;
// The share of all waiting maps, of any job, that are taken to be ahead of one.
constexpr double kShareAhead = 0.65;
// A wait below this share of what is at stake is not worth a trial: even a
// remote read that turned out to be free would save little.
constexpr double kLeastWaitForTrial = 0.1;
// A trial is reckoned to lose at least this share of what is at stake.
constexpr double kLeastLossOfTrial = 0.3;
// With a wait of this many maps, a trial ends or shows itself slow before its
// turn on its data would have come.
constexpr double kWaitForSafeTrial = 1.5;
// It also takes a few of its worker's reports to show that.
constexpr double kSecondsForSafeTrial = 3;

// What running the map on the offered worker loses, against running it on its
// data now.
double RemoteCost(const ScheduledStage& stage, const Forecast& forecast,
                  const RemoteOffer& offer, const Cluster& cluster) {
  const Resources others_pending =
      cluster.queues().Total(&QueueUsage::pending) - stage.share().pending();
  const Locality locality =
      cluster.LocalityOf(stage, offer.map, offer.worker.host());
  return forecast.Seconds(stage.task(offer.map).length()) *
         (forecast.slowdown.At(locality) - 1) *
         (others_pending[Resource::kMapSlots] > 0 ? kContentionFactor : 1);
}

// The wait that other jobs' maps cause, which WaitOnHosts does not see. It is
// in units of a map's time.
double TurnsBehindCrowd(const Cluster& cluster) {
  return kShareAhead * cluster.queues()
                           .Total(&QueueUsage::waiting_for_data)
                           .DominantShareOf(cluster.workers().capacity());
}

// From what runs on the map's hosts, and from its own job's maps that wait
// there. Nothing if none of them has a worker for it.
std::optional<double> WaitOnHosts(const ScheduledStage& stage,
                                  const Forecast& forecast,
                                  const RemoteOffer& offer,
                                  const Placer& placer) {
  std::vector<const HostTasks*> hosts;
  double maps = 0;
  double length = 0;
  for (const LocationIndex location : stage.task(offer.map).split.locations) {
    const HostTasks* host = &stage.pending().At(location);
    if (hosts.size() < kHostsConsidered &&
        placer.HasEligibleWorker(stage, host->host()) &&
        std::ranges::count(hosts, host) == 0) {
      hosts.push_back(host);
      maps += host->count();
      length += host->length();
    }
  }
  const Waits waits =
      ExpectedWaits(placer.cluster(), stage, forecast, hosts, hosts.size());
  if (waits.first == Duration::max()) return std::nullopt;
  if (offer.gainer == Gainer::kTheMapItself) return ToSeconds(waits.first);
  // What counts is when maps end, and the last in line may be of another length
  // than this one.
  const double longer_by = forecast.Seconds(length / maps) -
                           forecast.Seconds(stage.task(offer.map).length());
  return std::max(ToSeconds(waits.first), ToSeconds(waits.last) + longer_by);
}

// One map's choice, in seconds.
struct Choice {
  double on_data;
  double wait;
  double cost;
  // How long its job has waited already.
  double waited;
};

bool IsWorthATrial(const ScheduledStage& stage, const Choice& choice,
                   const Cluster& cluster) {
  // A trial that goes badly is overtaken on its data, if the job allows that.
  // Then no more than the map's own time is at stake.
  const bool is_safe =
      cluster.AllowsSpeculation(stage.job()) &&
      choice.wait >=
          std::max(choice.on_data * kWaitForSafeTrial, kSecondsForSafeTrial);
  const double stake =
      is_safe ? std::min(choice.cost, choice.on_data) : choice.cost;
  return choice.wait > stake * kLeastWaitForTrial &&
         cluster.costs().IsWorthATrial(
             stage.costs(),
             std::max(stake - choice.wait, stake * kLeastLossOfTrial),
             choice.waited);
}

// Nothing if the map should wait.
std::optional<PlacementReason> ReasonToGo(const ScheduledStage& stage,
                                          const Choice& choice, Gainer gainer,
                                          const Cluster& cluster) {
  if (choice.wait >= choice.cost * kWaitMargin) {
    return PlacementReason::kWaitingCostMore;
  }
  if (choice.waited > choice.cost * kPatience) {
    return PlacementReason::kWaitedLongEnough;
  }
  // A map that decides the job's end is no map to experiment with.
  if (gainer == Gainer::kLastInLine && IsWorthATrial(stage, choice, cluster)) {
    return PlacementReason::kTrial;
  }
  return std::nullopt;
}

}  // namespace

bool LaunchIfWaitingCostsMore(ScheduledStage& stage, const Forecast& forecast,
                              const RemoteOffer& offer, Placer& placer) {
  const Cluster& cluster = placer.cluster();
  const double cost = RemoteCost(stage, forecast, offer, cluster);
  const double on_data = forecast.Seconds(stage.task(offer.map).length());
  double wait = TurnsBehindCrowd(cluster) * on_data;
  // The second estimate takes far longer to make than the first.
  if (wait <= cost * kWaitMargin) {
    const std::optional<double> on_hosts =
        WaitOnHosts(stage, forecast, offer, placer);
    if (!on_hosts) {
      placer.Launch(stage, offer.map, offer.worker,
                    PlacementReason::kHostsUnavailable);
      return true;
    }
    wait = std::max(wait, *on_hosts);
  }
  stage.locality_wait().NoteComparison(
      offer.map, {FromForecast(wait), FromForecast(cost)});
  const double waited = ToSeconds(
      cluster.now() - stage.locality_wait().since().value_or(cluster.now()));
  const std::optional<PlacementReason> reason =
      ReasonToGo(stage, {on_data, wait, cost, waited}, offer.gainer, cluster);
  if (reason) placer.Launch(stage, offer.map, offer.worker, *reason);
  return reason.has_value();
}

}  // namespace jobtracker
