// Sentences about what the cost model has learned, and what followed from it,
// for the command line and the web page.

#ifndef PROTO_TEXT_COSTS_H_
#define PROTO_TEXT_COSTS_H_

#include <string>
#include <vector>

#include "jobtracker/v1/job_service.pb.h"

namespace jobtracker {

// One line for each figure, with the attempts that it rests on.
std::vector<std::string> DescribeCosts(const v1::JobExplanation& explanation);

// A clause with both figures. `has_left` is whether the map left its data.
std::string DescribeComparison(const v1::Comparison& comparison, bool has_left);

}  // namespace jobtracker

#endif  // PROTO_TEXT_COSTS_H_
