// Sentences that explain the scheduler's decisions, for the command line and
// the web page.

#ifndef PROTO_TEXT_REASONS_H_
#define PROTO_TEXT_REASONS_H_

#include <string>
#include <vector>

#include "jobtracker/v1/job_service.pb.h"

namespace jobtracker {

// Where the attempt ran, and why there.
std::string DescribePlacement(const v1::Attempt& attempt);
// The same, with the figures that were compared, if any.
std::string DescribePlacementInFull(const v1::Attempt& attempt);

// Whether the job will wait until someone changes the cluster.
bool IsStuck(const v1::JobExplanation& explanation);
// Why the job's tasks wait; empty if they do not.
std::string DescribeWait(const v1::JobExplanation& explanation);
// A warning if none of the splits' hosts has a worker; else empty.
std::string DescribeMissingHosts(const v1::JobExplanation& explanation);
// One sentence for each thing that delays the job.
std::vector<std::string> DescribeObstacles(
    const v1::JobExplanation& explanation);

}  // namespace jobtracker

#endif  // PROTO_TEXT_REASONS_H_
