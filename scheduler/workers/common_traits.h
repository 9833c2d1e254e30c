#ifndef SCHEDULER_WORKERS_COMMON_TRAITS_H_
#define SCHEDULER_WORKERS_COMMON_TRAITS_H_

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/resources/demand.h"
#include "scheduler/workers/worker.h"

namespace jobtracker {

// The capabilities and runners that every worker so far has had.
class CommonTraits {
 public:
  // Drops those that the worker lacks, and returns whether there were any.
  bool NarrowTo(const Worker& worker) {
    const CommonTraits before = *this;
    capabilities_ &= worker.capabilities();
    if (!runners_) runners_ = worker.info().runners;
    std::erase_if(*runners_, [&worker](const std::string& runner) {
      return !worker.HasRunner(runner);
    });
    return *this != before;
  }

  // If so, every worker qualifies for the demand.
  bool Meet(const Demand& demand) const {
    return !demand.needs_enforcement &&
           capabilities_.Includes(demand.capabilities) &&
           (!runners_ || std::ranges::count(*runners_, demand.runner) > 0);
  }

  bool operator==(const CommonTraits&) const = default;

 private:
  Capabilities capabilities_ = Capabilities::All();
  // Nothing, until the first worker, stands for all.
  std::optional<std::vector<std::string>> runners_;
};

}  // namespace jobtracker

#endif  // SCHEDULER_WORKERS_COMMON_TRAITS_H_
