#include "server/convert/data_hosts.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "proto/data_grant.h"
#include "server/convert/cluster_views.h"
#include "server/convert/views.h"

namespace jobtracker {
namespace {

constexpr Duration kDataGrantLifetime = std::chrono::minutes(5);

v1::DataHost DescribeDataHost(const Cluster& cluster, const Tickets& tickets,
                              HostId host, v1::DataGrant grant) {
  grant.set_expiry_time_ms(ToMillis(cluster.now() + kDataGrantLifetime));
  std::vector<const Worker*> workers = cluster.workers().host(host).workers;
  std::ranges::stable_partition(workers, &Worker::reachable);
  const DataHost* known = cluster.workers().data_hosts().Find(host);

  v1::DataHost out;
  out.set_name(known == nullptr ? cluster.topology().name(host) : known->name);
  for (const Worker* worker : workers) {
    const WorkerInfo& info = worker->info();
    if (info.data_directories.empty() || !worker->is_present()) continue;
    v1::DataServer& server = *out.add_servers();
    server.set_address(info.shuffle.address);
    server.set_authority(info.shuffle.authority);
    server.set_server_name(info.shuffle.server_name);
    *server.mutable_directories() = DataDirectoriesOf(info);
    server.set_grant(SignDataGrant(Hmac(tickets.DataKey(info.session)), grant));
    server.set_grant_lifetime_ms(kDataGrantLifetime.count());
  }
  for (std::string& path : cluster.workers().MissingDirectories(host)) {
    out.add_missing_directories(std::move(path));
  }
  return out;
}

bool LooksLikeSeveralHosts(absl::string_view name) {
  name = absl::StripAsciiWhitespace(name);
  return absl::StrContains(name, "..") ||
         name.find_first_of(",;| ") != absl::string_view::npos;
}

absl::StatusOr<HostId> FindWorkersHost(const Cluster& cluster,
                                       absl::string_view name) {
  const HostId host = cluster.topology().Find(name).value_or(kNoHost);
  // "n1..3" and "n1.example,n2.example" would pass for long names of n1.
  if (LooksLikeSeveralHosts(name) &&
      !absl::EqualsIgnoreCase(name, cluster.topology().name(host))) {
    return Invalid("'", name,
                   "' is not one host's name; for several, write {n1,n2} or "
                   "n[1-3]");
  }
  if (cluster.workers().data_hosts().Find(host) != nullptr ||
      !cluster.workers().host(host).workers.empty()) {
    return host;
  }
  return absl::NotFoundError(
      absl::StrCat("the cluster has no host '", name,
                   "'; `jobtracker cluster workers` lists them"));
}

}  // namespace

absl::StatusOr<v1::ListDataHostsResponse> DataHostsOf(
    const Cluster& cluster, const Tickets& tickets, const std::string& user,
    const v1::ListDataHostsRequest& request) {
  v1::DataGrant grant;
  grant.set_user(user);
  grant.add_readable("/");
  v1::ListDataHostsResponse page;
  if (!request.host().empty()) {
    ASSIGN_OR_RETURN(const HostId host,
                     FindWorkersHost(cluster, request.host()));
    *page.add_hosts() = DescribeDataHost(cluster, tickets, host, grant);
    return page;
  }
  const auto& hosts = cluster.workers().data_hosts().by_name();
  size_t bytes = 0;
  for (auto next = hosts.lower_bound(request.page_token()); next != hosts.end();
       ++next) {
    if (page.hosts_size() == PageSize(request.page_size()) ||
        bytes > kPageBytes) {
      page.set_next_page_token(next->first);
      break;
    }
    v1::DataHost& added = *page.add_hosts();
    added = DescribeDataHost(cluster, tickets, next->second, grant);
    bytes += added.ByteSizeLong();
  }
  return page;
}

absl::StatusOr<v1::DataHost> DataHostForJob(const Cluster& cluster,
                                            const Tickets& tickets,
                                            const JobId& job,
                                            absl::string_view host) {
  ASSIGN_OR_RETURN(const HostId id, FindWorkersHost(cluster, host));
  const auto found = cluster.jobs().find(job);
  if (found == cluster.jobs().end()) {
    return absl::PermissionDeniedError(ToString(job) + " has ended");
  }
  const JobInProgress& running = found->second->job();
  const JobSettings& settings = running.settings();
  v1::DataGrant grant;
  grant.set_user(settings.user);
  if (running.maps().pending().Names(id)) {
    grant.mutable_readable()->Add(settings.node_input_directories.begin(),
                                  settings.node_input_directories.end());
  }
  if (id == found->second->output_host()) {
    grant.set_output(settings.output_path);
    grant.set_job_uuid(settings.uuid);
  }
  return DescribeDataHost(cluster, tickets, id, std::move(grant));
}

}  // namespace jobtracker
