#include "cli/commands/cluster_commands.h"

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "cli/terminal/output.h"
#include "client/connection/read_store.h"
#include "jobtracker/v1/admin_service.pb.h"
#include "proto/text/resources.h"
#include "server/store/backup.h"

namespace jobtracker::cli {
namespace {

absl::Status SetDrained(const ClusterFlags& flags, Connection& tracker,
                        bool drained) {
  v1::SetHostDrainedRequest request;
  request.set_host(ToValidUtf8(flags.host));
  request.set_drained(drained);
  ASSIGN_OR_RETURN(const v1::SetHostDrainedResponse host,
                   tracker.Call<v1::SetHostDrainedResponse>(request));
  if (flags.json) {
    PrintJson(host);
  } else {
    PrintToStderr(absl::StrCat(
        flags.host, drained ? " takes no new tasks" : " takes tasks again",
        "; it has ", Plural(host.workers(), "worker"), " and ",
        Plural(host.running_attempts(), "running attempt")));
  }
  return absl::OkStatus();
}

std::string OrDash(const std::string& text) {
  return text.empty() ? "-" : text;
}

std::string DescribeMemoryOf(const v1::WorkerStatus& worker) {
  if (worker.resources().memory_bytes() == 0) return "-";
  return absl::StrCat(FormatSize(worker.used_resources().memory_bytes()), "/",
                      FormatSize(worker.resources().memory_bytes()));
}

std::string DescribeData(const v1::WorkerStatus& worker) {
  if (worker.data_directories().empty()) return "-";
  return absl::StrJoin(
      worker.data_directories(), ",",
      [](std::string* out, const v1::DataDirectory& directory) {
        absl::StrAppend(out, directory.path(),
                        directory.writable() ? "(rw)" : "");
      });
}

}  // namespace

absl::Status ShowCluster(const ClusterFlags& flags, Connection& tracker) {
  ASSIGN_OR_RETURN(const v1::ClusterStatus cluster,
                   tracker.Call<v1::ClusterStatus>(v1::GetClusterRequest()));
  if (flags.json) {
    PrintJson(cluster);
    return absl::OkStatus();
  }
  Table table;
  table.AddRow(
      "tracker",
      absl::StrCat("version ", cluster.version(), ", epoch ", cluster.epoch(),
                   ", started ", FormatTime(cluster.start_time_ms())));
  table.AddRow("policy", cluster.policy());
  table.AddRow("workers", cluster.workers());
  table.AddRow("map slots", absl::StrCat(cluster.used_map_slots(), " of ",
                                         cluster.map_slots(), " in use"));
  table.AddRow("reduce slots", absl::StrCat(cluster.used_reduce_slots(), " of ",
                                            cluster.reduce_slots(), " in use"));
  if (const int64_t memory = cluster.resources().memory_bytes(); memory > 0) {
    table.AddRow(
        "memory",
        absl::StrCat(FormatSize(cluster.used_resources().memory_bytes()),
                     " of ", FormatSize(memory), " reserved"));
  }
  if (!cluster.resources().units().empty()) {
    table.AddRow("resources", DescribeUnitsInUse(cluster.used_resources(),
                                                 cluster.resources()));
  }
  table.AddRow("jobs", absl::StrCat(cluster.active_jobs(), " active"));
  table.AddRow("tasks", absl::StrCat(cluster.running_tasks(), " running, ",
                                     cluster.pending_tasks(), " pending"));
  if (!cluster.drained_hosts().empty()) {
    table.AddRow("drained", absl::StrJoin(cluster.drained_hosts(), ", "));
  }
  if (!cluster.missing_data_hosts().empty()) {
    table.AddRow("missing data",
                 absl::StrJoin(cluster.missing_data_hosts(), ", "));
  }
  table.AddRow("store",
               cluster.store_error().empty() ? "ok" : cluster.store_error());
  // An older tracker does not report the store's size.
  if (cluster.max_store_bytes() > 0) {
    table.AddRow("store size",
                 absl::StrCat(FormatSize(cluster.store_bytes()), " of at most ",
                              FormatSize(cluster.max_store_bytes())));
  }
  table.Print();
  return absl::OkStatus();
}

absl::Status ListWorkers(const ClusterFlags& flags, Connection& tracker) {
  JsonListPrinter json("workers");
  Table table;
  table.AddRow("HOST", "RACK", "STATE", "MAP SLOTS", "REDUCE SLOTS", "MEMORY",
               "ENFORCEMENT", "RESOURCES", "LABELS", "LAST HEARD", "ID", "DATA",
               "PROBLEM");
  RETURN_IF_ERROR(tracker.ForEachPage<v1::ListWorkersResponse>(
      v1::ListWorkersRequest(), [&](const v1::ListWorkersResponse& page) {
        for (const v1::WorkerStatus& worker : page.workers()) {
          if (flags.json) {
            json.Add(ToText(ToJson(worker)));
            continue;
          }
          table.AddRow(
              worker.host(), worker.rack(), ShortName(worker.state()),
              absl::StrCat(worker.used_map_slots(), "/", worker.map_slots()),
              absl::StrCat(worker.used_reduce_slots(), "/",
                           worker.reduce_slots()),
              DescribeMemoryOf(worker),
              absl::AsciiStrToLower(ShortName(worker.enforcement())),
              OrDash(DescribeUnitsInUse(worker.used_resources(),
                                        worker.resources())),
              OrDash(DescribeLabels(worker.labels())),
              FormatTime(worker.last_heard_time_ms()), worker.worker_id(),
              DescribeData(worker), worker.problem());
        }
        return absl::OkStatus();
      }));
  flags.json ? json.Finish() : table.Print();
  return absl::OkStatus();
}

absl::Status ListQueues(const ClusterFlags& flags, Connection& tracker) {
  ASSIGN_OR_RETURN(
      const v1::ListQueuesResponse list,
      tracker.Call<v1::ListQueuesResponse>(v1::ListQueuesRequest()));
  if (flags.json) {
    PrintJson(list);
    return absl::OkStatus();
  }
  Table table;
  table.AddRow("QUEUE", "WEIGHT", "MIN", "MAX", "ORDER", "PREEMPTS AFTER",
               "JOBS", "SLOTS", "PENDING", "ALSO HOLDS");
  for (const v1::QueueStatus& queue : list.queues()) {
    table.AddRow(queue.name(), queue.weight(), queue.min_slots(),
                 queue.max_slots() == 0 ? "-" : absl::StrCat(queue.max_slots()),
                 queue.order(),
                 queue.has_preempt_after_ms()
                     ? FormatDuration(Duration(queue.preempt_after_ms()))
                     : "-",
                 queue.jobs(), queue.used_slots(), queue.pending_tasks(),
                 OrDash(DescribeResources(queue.used_resources())));
  }
  table.Print();
  return absl::OkStatus();
}

absl::Status PrintWebLink(const ClusterFlags& flags, Connection& tracker) {
  ASSIGN_OR_RETURN(const v1::SignInResponse link,
                   tracker.Call<v1::SignInResponse>(v1::SignInRequest()));
  flags.json ? PrintJson(link) : PrintLine(link.url());
  if (!flags.json) {
    PrintToStderr(absl::StrCat("Until ", FormatTime(link.expiry_time_ms()),
                               ", whoever has this link sees what you can."));
  }
  return absl::OkStatus();
}

absl::Status DrainHost(const ClusterFlags& flags, Connection& tracker) {
  return SetDrained(flags, tracker, true);
}

absl::Status ResumeHost(const ClusterFlags& flags, Connection& tracker) {
  return SetDrained(flags, tracker, false);
}

absl::Status RetireHost(const ClusterFlags& flags, Connection& tracker) {
  v1::RetireHostRequest request;
  request.set_host(ToValidUtf8(flags.host));
  ASSIGN_OR_RETURN(const v1::RetireHostResponse retired,
                   tracker.Call<v1::RetireHostResponse>(request));
  flags.json ? PrintJson(retired)
             : PrintToStderr(absl::StrCat(
                   "jobs no longer look for ",
                   absl::StrJoin(retired.forgotten_directories(), ", "), " on ",
                   flags.host));
  return absl::OkStatus();
}

absl::Status ReloadConfig(const ClusterFlags& flags, Connection& tracker) {
  ASSIGN_OR_RETURN(
      const v1::ReloadConfigResponse reloaded,
      tracker.Call<v1::ReloadConfigResponse>(v1::ReloadConfigRequest()));
  flags.json ? PrintJson(reloaded)
             : PrintToStderr("reloaded " + reloaded.config_file());
  return absl::OkStatus();
}

absl::Status BackUpStore(const ClusterFlags& flags, Connection& tracker) {
  ASSIGN_OR_RETURN(const int64_t bytes,
                   WriteBackup(flags.file, [&](StorePartSink take) {
                     return ReadStore(tracker, flags.connection.tracker, take);
                   }));
  if (flags.json) {
    PrintLine(
        ToText(Json{{"file", ToValidUtf8(flags.file)}, {"bytes", bytes}}));
  } else {
    PrintToStderr(absl::StrCat("wrote ", flags.file, " (", FormatSize(bytes),
                               "); whoever can read it can act as admin"));
  }
  return absl::OkStatus();
}

}  // namespace jobtracker::cli
