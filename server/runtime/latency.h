#ifndef SERVER_RUNTIME_LATENCY_H_
#define SERVER_RUNTIME_LATENCY_H_

#include <chrono>

#include "prometheus/histogram.h"

namespace jobtracker {

// How long something takes, for the metrics. Thread-safe.
class Latency {
 public:
  using Clock = std::chrono::steady_clock;

  void AddSince(Clock::time_point start) {
    seconds_.Observe(
        std::chrono::duration<double>(Clock::now() - start).count());
  }
  prometheus::ClientMetric Collect() const { return seconds_.Collect(); }

 private:
  prometheus::Histogram seconds_{
      {0.0001, 0.0003, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.3, 1, 3, 10}};
};

}  // namespace jobtracker

#endif  // SERVER_RUNTIME_LATENCY_H_
