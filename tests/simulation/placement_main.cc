// Prints the comparison in docs/placement.md.
//
// usage: placement_comparison [DRAWS]

#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_format.h"
#include "tests/simulation/workloads.h"

int main(int argc, char** argv) {
  using jobtracker::ToSeconds;
  namespace sim = jobtracker::sim;
  const int draws = argc > 1 ? std::max(1, std::atoi(argv[1])) : 20;
  absl::PrintF(
      "| Workload | greedy | best peer | planned | planned / peer | worst "
      "draw | "
      "longest job, worst draw |\n| --- | --- | --- | --- | --- | --- | --- "
      "|\n");
  for (const sim::Workload& workload : sim::Workloads()) {
    struct Totals {
      double seconds = 0;
      double local = 0;
    } greedy, peer, planned;
    const auto add = [draws](Totals& totals, const sim::Summary& summary) {
      totals.seconds += ToSeconds(summary.mean_job_time) / draws;
      totals.local += 100 * summary.node_local / draws;
    };
    double worst_mean = 0;
    double worst_longest = 0;
    for (int seed = 1; seed <= draws; ++seed) {
      const sim::Contest result = sim::Compare(workload.draw(seed));
      add(greedy, result.greedy);
      add(peer, result.best_peer);
      add(planned, result.planned);
      worst_mean =
          std::max(worst_mean, ToSeconds(result.planned.mean_job_time) /
                                   ToSeconds(result.best_peer.mean_job_time));
      worst_longest = std::max(
          worst_longest, ToSeconds(result.planned.longest_job_time) /
                             ToSeconds(result.best_peer.longest_job_time));
    }
    absl::PrintF(
        "| %s | %.1f s (%.0f%%) | %.1f s (%.0f%%) | %.1f s (%.0f%%) | %.3f | "
        "%.3f | %.2f |\n",
        workload.name, greedy.seconds, greedy.local, peer.seconds, peer.local,
        planned.seconds, planned.local, planned.seconds / peer.seconds,
        worst_mean, worst_longest);
  }
}
