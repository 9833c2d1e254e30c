#ifndef CLIENT_PLANNING_RACKS_H_
#define CLIENT_PLANNING_RACKS_H_

#include <functional>
#include <map>
#include <string>

#include "client/node/node_file_systems.h"

namespace jobtracker {

using RackByHost = std::map<std::string, std::string>;
// Gives a host's rack, or "" if no worker is on it.
using RackFinder = std::function<std::string(const std::string& host)>;

// `list` gives the rack of each worker's host, and is called when the first is
// needed. Racks only make groups better, so it may give fewer than there are.
RackFinder RacksFrom(std::function<RackByHost()> list);

// `tracker` may be null.
RackByHost ListRacks(const TrackerSource& tracker);

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_RACKS_H_
