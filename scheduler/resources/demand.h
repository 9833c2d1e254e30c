#ifndef SCHEDULER_RESOURCES_DEMAND_H_
#define SCHEDULER_RESOURCES_DEMAND_H_

#include <string>

#include "base/units.h"
#include "scheduler/resources/capabilities.h"
#include "scheduler/resources/resources.h"

namespace jobtracker {

// All that a task asks of a worker, wherever its data is.
struct Demand {
  bool operator==(const Demand&) const = default;

  Resources need;
  std::string runner;
  Labels labels;
  bool needs_enforcement = false;
  Capabilities capabilities;
};

}  // namespace jobtracker

#endif  // SCHEDULER_RESOURCES_DEMAND_H_
