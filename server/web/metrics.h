#ifndef SERVER_WEB_METRICS_H_
#define SERVER_WEB_METRICS_H_

#include <string>

#include "server/leadership.h"

namespace jobtracker {

// In Prometheus's text format. No label holds anything of a job's, and each has
// few values.
std::string CollectMetrics(const Leadership& leadership);

}  // namespace jobtracker

#endif  // SERVER_WEB_METRICS_H_
