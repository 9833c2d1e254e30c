// The scheduler's reasons in plain words, for the command line and the web
// page.

#ifndef PROTO_TEXT_REASONS_H_
#define PROTO_TEXT_REASONS_H_

#include <string>
#include <vector>

#include "jobtracker/v1/job_service.pb.h"

namespace jobtracker {

// Where the attempt ran, and why there.
std::string DescribePlacement(const v1::Attempt& attempt);

// Why the job's tasks wait, in plain words; empty if they do not.
std::string DescribeWait(const v1::JobExplanation& explanation);
// Empty unless no worker is on any host that the splits name.
std::string DescribeMissingHosts(const v1::JobExplanation& explanation);
// All that holds the job up, a sentence each.
std::vector<std::string> DescribeObstacles(
    const v1::JobExplanation& explanation);

}  // namespace jobtracker

#endif  // PROTO_TEXT_REASONS_H_
