#ifndef WORKER_RESOURCES_OFFER_H_
#define WORKER_RESOURCES_OFFER_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/units.h"

namespace jobtracker {

// The resource whose units' names also go into CUDA_VISIBLE_DEVICES.
inline constexpr const char* kGpuResource = "gpu";

// What a worker offers to tasks, beside its slots.
struct Offer {
  // In bytes. Zero means DefaultOfferedMemory().
  int64_t memory = 0;
  UnitCounts units;
  // For those of `units` that can be told apart, such as devices.
  std::map<std::string, std::vector<std::string>> unit_names;
  Labels labels;
};

}  // namespace jobtracker

#endif  // WORKER_RESOURCES_OFFER_H_
