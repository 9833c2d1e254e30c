// Resources, and the use of them, in words.

#ifndef PROTO_TEXT_RESOURCES_H_
#define PROTO_TEXT_RESOURCES_H_

#include <string>
#include <vector>

#include "jobtracker/v1/job.pb.h"

namespace jobtracker {

// Such as "4.0 GiB of memory and 2 gpu". Empty if there are none.
std::string DescribeResources(const v1::Resources& resources);
// The same, for as much of each of `wanted` as `had` has, be that none.
std::string DescribeHolding(const v1::Resources& had,
                            const v1::Resources& wanted);
// Such as "gpu 1/2, license 0/5".
std::string DescribeUnitsInUse(const v1::Resources& used,
                               const v1::Resources& all);
// Such as "disk=ssd, zone=a".
std::string DescribeLabels(
    const google::protobuf::Map<std::string, std::string>& labels);

// One line, which is empty if nothing was measured.
std::string DescribeUsage(const v1::JobUsage& usage);
// A sentence for each kind of task whose memory has proved too little, or far
// too much.
std::vector<std::string> AdviseOnMemory(const v1::JobStatus& job);

}  // namespace jobtracker

#endif  // PROTO_TEXT_RESOURCES_H_
