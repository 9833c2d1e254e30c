#ifndef CLIENT_PLANNING_RACKS_H_
#define CLIENT_PLANNING_RACKS_H_

#include <functional>
#include <string>

#include "client/node/node_file_systems.h"

namespace jobtracker {

// Gives a host's rack, or "" if no worker is on it. The tracker, if there is
// one, is asked at the first call. Racks only make groups better, so it does
// not matter if that fails.
std::function<std::string(const std::string& host)> RacksFrom(
    TrackerSource tracker);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_RACKS_H_
