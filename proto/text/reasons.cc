#include "proto/text/reasons.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "proto/runners.h"
#include "proto/text/costs.h"
#include "proto/text/message_json.h"
#include "proto/text/resources.h"

namespace jobtracker {
namespace {

std::string ListHostsWithoutWorker(const v1::JobExplanation& explanation) {
  const auto& examples = explanation.example_hosts_without_worker();
  const int more = explanation.hosts_without_worker() - examples.size();
  return absl::StrCat(absl::StrJoin(examples, ", "),
                      more > 0 ? absl::StrCat(" and ", more, " more") : "");
}

std::string DescribeMissingCapabilities(const v1::JobExplanation& explanation) {
  std::vector<std::string> names;
  for (const int capability : explanation.missing_capabilities()) {
    names.push_back(ShortName(*v1::Capability_descriptor(), capability));
  }
  return absl::StrCat(
      "No worker that takes tasks can do all that this job needs: the closest "
      "lacks the ",
      names.size() == 1 ? "capability " : "capabilities ",
      absl::StrJoin(names, ", "),
      ". Start a `jobtracker worker` of this release, or see `jobtracker "
      "cluster workers --json`.");
}

// Such as "Each map needs 2 slots and 1 gpu".
std::string DescribeNeed(const v1::JobExplanation& explanation) {
  const std::string resources = DescribeResources(explanation.needed());
  if (explanation.is_about_reduces()) return "Each reduce needs " + resources;
  std::vector<std::string> parts;
  if (explanation.slots_per_map() > 1) {
    parts.push_back(Plural(explanation.slots_per_map(), "slot"));
  }
  if (!resources.empty()) parts.push_back(resources);
  return "Each map needs " + absl::StrJoin(parts, " and ");
}

std::string DescribeRunningLimit(const v1::JobExplanation& explanation) {
  const char* kind = explanation.is_about_reduces() ? "reduce" : "map";
  return absl::StrCat("It is at its own limit of ",
                      Plural(explanation.slots_available(), kind),
                      " at once (mapreduce.job.running.", kind, ".limit).");
}

}  // namespace

std::string DescribePlacement(const v1::Attempt& attempt) {
  if (attempt.placement_reason() == v1::PLACEMENT_REASON_NO_LOCATIONS &&
      absl::StrContains(attempt.attempt_id(), "_r_")) {
    return "on any free reduce slot";
  }
  std::string where;
  if (attempt.locality() == v1::LOCALITY_NODE_LOCAL) where = "on its data";
  if (attempt.locality() == v1::LOCALITY_RACK_LOCAL) {
    where = "in its data's rack";
  }
  if (attempt.locality() == v1::LOCALITY_OFF_RACK) where = "away from its data";
  if (where.empty()) where = "on any free slot";
  switch (attempt.placement_reason()) {
    case v1::PLACEMENT_REASON_DATA_HERE:
      return where + ": that host holds the split and had a free slot";
    case v1::PLACEMENT_REASON_NO_LOCATIONS:
      return where + ": its split names no host";
    case v1::PLACEMENT_REASON_HOSTS_UNAVAILABLE:
      return where + ": none of its hosts had a worker that could take it";
    case v1::PLACEMENT_REASON_WAITING_COST_MORE:
      return where + ": waiting for its own hosts would have taken longer";
    case v1::PLACEMENT_REASON_WAITED_LONG_ENOUGH:
      return where + ": it had waited long enough for its own hosts";
    case v1::PLACEMENT_REASON_CLOSEST_FREE_SLOT:
      return where + ": that was the closest free slot";
    case v1::PLACEMENT_REASON_RETRY:
      return where +
             ": a retry, on a host where it had not failed if there was one";
    case v1::PLACEMENT_REASON_SPECULATION:
      return where + ": a second attempt, because the first was slow";
    case v1::PLACEMENT_REASON_RESERVED_WORKER:
      return where + ": that worker had been reserved to make room for it";
    case v1::PLACEMENT_REASON_STARVED_QUEUE:
      return where +
             ": its queue was below its minimum share and could not wait";
    case v1::PLACEMENT_REASON_ADOPTED:
      return where + ": it was placed before the tracker restarted";
    case v1::PLACEMENT_REASON_TRIAL:
      return where + ": a trial, to learn what a remote read costs";
    default:
      return where;
  }
}

std::string DescribePlacementInFull(const v1::Attempt& attempt) {
  if (!attempt.has_comparison()) return DescribePlacement(attempt);
  return absl::StrCat(
      DescribePlacement(attempt), " (",
      DescribeComparison(attempt.comparison(),
                         attempt.locality() != v1::LOCALITY_NODE_LOCAL),
      ")");
}

bool IsStuck(const v1::JobExplanation& explanation) {
  using E = v1::JobExplanation;
  switch (explanation.wait_reason()) {
    case E::WAIT_REASON_NO_WORKERS:
    case E::WAIT_REASON_NO_RUNNER:
    case E::WAIT_REASON_NO_CAPABILITIES:
    case E::WAIT_REASON_TOO_FEW_SLOTS:
    case E::WAIT_REASON_NO_REDUCE_SLOTS:
    case E::WAIT_REASON_MISSING_HOSTS:
    case E::WAIT_REASON_NO_ENFORCEMENT:
    case E::WAIT_REASON_NO_LABELS:
    case E::WAIT_REASON_TOO_FEW_RESOURCES:
    case E::WAIT_REASON_WORKER_NOT_ACCEPTING:
      return true;
    default:
      return false;
  }
}

std::string DescribeWait(const v1::JobExplanation& explanation) {
  using E = v1::JobExplanation;
  switch (explanation.wait_reason()) {
    case E::WAIT_REASON_RUNNING_LIMIT:
      return DescribeRunningLimit(explanation);
    case E::WAIT_REASON_NO_WORKERS:
      return "No worker is taking tasks. Start one with `jobtracker worker`, "
             "resume a drained host, or see what `jobtracker cluster workers` "
             "says is wrong.";
    case E::WAIT_REASON_NO_REDUCE_SLOTS:
      return "No worker that could run its reduces has a reduce slot. Start "
             "one with --reduce-slots.";
    case E::WAIT_REASON_NO_RUNNER:
      if (explanation.runner() == kHadoopRunner) {
        return "No worker can run Java jobs. Start one with "
               "--hadoop-classpath.";
      }
      if (explanation.runner() == kRecordsRunner) {
        return "No worker that takes tasks is new enough for this job's flags "
               "or the formats of its files.";
      }
      if (explanation.runner() == kNodeRunner) {
        return "No worker that takes tasks is new enough for node:// paths.";
      }
      if (explanation.runner() == kColumnarRunner) {
        return "No worker that takes tasks has the program "
               "jobtracker-columnar, which Parquet and ORC need.";
      }
      return absl::StrCat("No worker can run jobs of the kind '",
                          explanation.runner(), "'.");
    case E::WAIT_REASON_NO_CAPABILITIES:
      return DescribeMissingCapabilities(explanation);
    case E::WAIT_REASON_TOO_FEW_SLOTS:
      return absl::StrCat("Each map needs ",
                          Plural(explanation.slots_per_map(), "slot"),
                          ", and no worker can ever fit that: the largest "
                          "worker, or the queue's limit, allows ",
                          explanation.slots_available(), ".");
    case E::WAIT_REASON_RECOVERING:
      return "The tracker has restarted, and waits for its workers to say what "
             "they still run.";
    case E::WAIT_REASON_PREDECESSORS:
      return absl::StrCat("It waits for ",
                          absl::StrJoin(explanation.status().waits_for(), ", "),
                          " to succeed.");
    case E::WAIT_REASON_PLANNING:
      return "A worker is planning its input.";
    case E::WAIT_REASON_OUTPUT:
      return "A worker is setting up, committing or cleaning up its output.";
    case E::WAIT_REASON_QUEUE_LIMIT:
      return absl::StrCat("Queue ", explanation.status().queue(),
                          " is at its limit of ",
                          Plural(explanation.slots_available(), "slot"), ".");
    case E::WAIT_REASON_RESERVED:
      return DescribeNeed(explanation) +
             ". A worker is reserved for it, and is emptying.";
    case E::WAIT_REASON_NO_ENFORCEMENT:
      return "No worker that takes tasks is new enough for the memory, "
             "resources, labels or times that this job asks for.";
    case E::WAIT_REASON_NO_LABELS:
      return absl::StrCat(
          "It requires ", DescribeLabels(explanation.labels()),
          ", and no worker that could run it has that. Start one "
          "with --label, or see `jobtracker cluster workers`.");
    case E::WAIT_REASON_TOO_FEW_RESOURCES:
      return absl::StrCat(
          DescribeNeed(explanation),
          ", and no worker can ever fit that: the largest",
          explanation.labels().empty() ? "" : " with ",
          DescribeLabels(explanation.labels()), ", on ",
          explanation.largest_worker_host(), ", has ",
          DescribeHolding(explanation.largest_worker(), explanation.needed()),
          ".");
    case E::WAIT_REASON_RESOURCES_BUSY:
      return DescribeNeed(explanation) +
             ", and no worker with a free slot has that free. Its tasks start "
             "as others end.";
    case E::WAIT_REASON_WORKER_NOT_ACCEPTING:
      return absl::StrCat(
          "The worker on ", explanation.largest_worker_host(),
          " has what it requires, but takes no tasks now. Resume that host "
          "if it is drained, or see `jobtracker cluster workers`.");
    case E::WAIT_REASON_CLUSTER_BUSY:
      return absl::StrCat(
          "All slots are busy",
          explanation.labels().empty() &&
                  DescribeResources(explanation.needed()).empty()
              ? ""
              : " on the workers that have what it requires",
          ". Its tasks start as slots come free, in turn with other jobs.");
    case E::WAIT_REASON_LOCALITY:
      return "Slots are free, but not on its data, and waiting for one there "
             "should be quicker than reading remotely.";
    case E::WAIT_REASON_FAILED_HOSTS:
      return "Slots are free only on hosts where its tasks have failed.";
    case E::WAIT_REASON_MISSING_HOSTS:
      return absl::StrCat(
          "Its tasks wait for ",
          absl::StrJoin(explanation.missing_hosts(), ", "),
          ", where no worker serves its files or takes its pinned maps. "
          "Unless one comes, the job fails at the tracker's "
          "workers.missing_host_timeout.");
    case E::WAIT_REASON_PINNED:
      return "Its maps are pinned to their data, and the slots there are busy.";
    default:
      return "";
  }
}

std::string DescribeMissingHosts(const v1::JobExplanation& explanation) {
  // A host may well serve files, and take no tasks.
  if (explanation.hosts() == 0 || explanation.runner() == kNodeRunner ||
      explanation.runner() == kColumnarRunner ||
      explanation.hosts_without_worker() < explanation.hosts()) {
    return "";
  }
  return absl::StrCat("warning: the splits' hosts (",
                      ListHostsWithoutWorker(explanation),
                      ") match no worker, so no task can run on its data; "
                      "compare `jobtracker cluster workers`");
}

std::vector<std::string> DescribeObstacles(
    const v1::JobExplanation& explanation) {
  std::vector<std::string> lines;
  if (const std::string why = DescribeWait(explanation); !why.empty()) {
    lines.push_back(why);
  }
  if (explanation.has_comparison()) {
    lines.push_back(absl::StrCat(
        "The last map to be offered such a slot was ",
        explanation.compared_task_id(), ": ",
        DescribeComparison(explanation.comparison(), /*has_left=*/false), "."));
  }
  if (!explanation.missing_hosts().empty()) {
    lines.push_back(
        absl::StrCat("That is in ",
                     FormatDuration(std::chrono::ceil<std::chrono::seconds>(
                         Duration(explanation.fails_in_ms()))),
                     "."));
  }
  if (explanation.hosts_without_worker() > 0) {
    lines.push_back(absl::StrCat(
        "These hosts hold its data, and no worker takes tasks on them: ",
        ListHostsWithoutWorker(explanation), "."));
  }
  if (!explanation.avoided_hosts().empty()) {
    lines.push_back(
        absl::StrCat("It avoids these hosts, where tasks keep failing: ",
                     absl::StrJoin(explanation.avoided_hosts(), ", "), "."));
  }
  return lines;
}

}  // namespace jobtracker
