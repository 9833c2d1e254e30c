// The cluster, its workers and its queues, as the API shows them.

#ifndef SERVER_CONVERT_CLUSTER_VIEWS_H_
#define SERVER_CONVERT_CLUSTER_VIEWS_H_

#include "jobtracker/v1/admin_service.pb.h"
#include "scheduler/cluster/cluster.h"

namespace jobtracker {

v1::ClusterStatus StatusOf(const Cluster& cluster);
google::protobuf::RepeatedPtrField<v1::DataDirectory> DataDirectoriesOf(
    const WorkerInfo& worker);
v1::ListWorkersResponse WorkersOf(const Cluster& cluster,
                                  const v1::ListWorkersRequest& request);
v1::ListQueuesResponse QueuesOf(const Cluster& cluster);

}  // namespace jobtracker

#endif  // SERVER_CONVERT_CLUSTER_VIEWS_H_
