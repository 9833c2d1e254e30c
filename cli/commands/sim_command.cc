#include "cli/commands/sim_command.h"

#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/files.h"
#include "base/json.h"
#include "base/status.h"
#include "base/text.h"
#include "cli/terminal/output.h"
#include "jobtracker/v1/job.pb.h"
#include "scheduler/placement/placement_policy.h"
#include "scheduler/sim/simulator.h"
#include "server/web/assets.h"

namespace jobtracker::cli {
namespace {

constexpr size_t kMaxScenarioBytes = size_t{1} << 30;

// Writes in place, not by renaming, since `path` may be a pipe or a device.
absl::Status WriteOutputFile(const std::string& path,
                             const std::string& content) {
  ASSIGN_OR_RETURN(const UniqueFd file,
                   OpenFile(path, O_WRONLY | O_CREAT | O_TRUNC));
  return Annotate(path, WriteAll(file.get(), content));
}

absl::Status WriteTrace(const std::string& path, const sim::Scenario& scenario,
                        const sim::Outcome& outcome) {
  std::string lines;
  for (const sim::SimulatedAttempt& attempt : outcome.attempts) {
    lines += ToText(
        {{"job", scenario.jobs[attempt.job].settings.name},
         {attempt.is_reduce ? "reduce" : "split", attempt.split},
         {"host", scenario.hosts[attempt.host].name},
         {"start_ms", ToMillis(attempt.start)},
         {"end_ms", ToMillis(attempt.end)},
         {"locality", ShortName(static_cast<v1::Locality>(attempt.locality))},
         {"state", ShortName(static_cast<v1::AttemptState>(attempt.state))}});
    lines += '\n';
  }
  return WriteOutputFile(path, lines);
}

absl::Status WriteTimeline(const std::string& path,
                           const sim::Scenario& scenario,
                           const sim::Outcome& outcome) {
  constexpr size_t kMaxDrawn = 50'000;
  Json attempts = Json::array();
  for (const sim::SimulatedAttempt& attempt :
       std::span(outcome.attempts)
           .first(std::min(kMaxDrawn, outcome.attempts.size()))) {
    attempts.push_back(
        {{"attempt_id", absl::StrCat(scenario.jobs[attempt.job].settings.name,
                                     attempt.is_reduce ? ", reduce " : ", map ",
                                     attempt.split)},
         {"host", scenario.hosts[attempt.host].name},
         {"start_time_ms", ToMillis(attempt.start)},
         {"finish_time_ms", ToMillis(attempt.end)},
         {"locality", ShortName(static_cast<v1::Locality>(attempt.locality))},
         {"state", ShortName(static_cast<v1::AttemptState>(attempt.state))}});
  }
  return WriteOutputFile(
      path,
      TimelinePage(
          absl::StrCat(
              attempts.size() < outcome.attempts.size() ? "The first " : "",
              Plural(std::ssize(attempts), "attempt"), " under the ",
              scenario.config.policy, " policy"),
          attempts));
}

Json ResultsOf(const sim::Scenario& scenario, const sim::Outcome& outcome,
               const sim::Summary& summary) {
  Json jobs = Json::array();
  for (size_t i = 0; i < outcome.jobs.size(); ++i) {
    jobs.push_back({{"name", scenario.jobs[i].settings.name},
                    {"time_ms", outcome.jobs[i].time.count()},
                    {"state", ShortName(static_cast<v1::JobState>(
                                  outcome.jobs[i].state))}});
  }
  return {{"policy", scenario.config.policy},
          {"mean_job_ms", summary.mean_job_time.count()},
          {"median_job_ms", summary.median_job_time.count()},
          {"longest_job_ms", summary.longest_job_time.count()},
          {"makespan_ms", summary.makespan.count()},
          {"node_local", summary.node_local},
          {"rack_local", summary.rack_local},
          {"off_rack", summary.off_rack},
          {"utilization", summary.utilization},
          {"wasted", summary.wasted},
          {"resource_utilization", summary.resource_utilization},
          {"failed_jobs", summary.failed_jobs},
          {"jobs", jobs}};
}

std::string DescribeResourceUse(const sim::Summary& summary) {
  std::vector<std::string> shares;
  for (const auto& [name, share] : summary.resource_utilization) {
    shares.push_back(absl::StrCat(name, " ", FormatPercent(share)));
  }
  return absl::StrJoin(shares, ", ");
}

std::string Seconds(Duration duration) {
  return absl::StrFormat("%.2fs", ToSeconds(duration));
}

}  // namespace

absl::Status Simulate(const SimFlags& flags) {
  ASSIGN_OR_RETURN(const std::string text,
                   ReadFile(flags.scenario, kMaxScenarioBytes));
  ASSIGN_OR_RETURN(sim::Scenario scenario,
                   Annotate(flags.scenario, sim::ParseScenario(text)));
  if (flags.delay) scenario.config.locality_delay = *flags.delay;
  std::vector<std::string> policies = PolicyNames();
  if (flags.policy) policies = {*flags.policy};

  const bool has_resources =
      std::ranges::any_of(scenario.hosts, [](const sim::Scenario::Host& host) {
        return host.offered.memory > 0 || !host.offered.units.empty();
      });
  JsonListPrinter json("policies");
  Table table;
  table.AddRow("POLICY", "MEAN JOB", "MEDIAN", "LONGEST", "NODE-LOCAL",
               "RACK-LOCAL", "OFF-RACK", "UTILIZATION", "WASTED", "FAILED JOBS",
               has_resources ? "RESOURCES IN USE" : "");
  for (const std::string& policy : policies) {
    scenario.config.policy = policy;
    ASSIGN_OR_RETURN(const sim::Outcome outcome,
                     Annotate(flags.scenario, sim::Simulate(scenario)));
    if (!flags.trace.empty() && policy == policies.front()) {
      RETURN_IF_ERROR(WriteTrace(flags.trace, scenario, outcome));
    }
    if (!flags.timeline.empty() && policy == policies.front()) {
      RETURN_IF_ERROR(WriteTimeline(flags.timeline, scenario, outcome));
    }
    const sim::Summary summary = sim::Summarize(scenario, outcome);
    if (flags.json) json.Add(ToText(ResultsOf(scenario, outcome, summary)));
    table.AddRow(
        policy, Seconds(summary.mean_job_time),
        Seconds(summary.median_job_time), Seconds(summary.longest_job_time),
        FormatPercent(summary.node_local), FormatPercent(summary.rack_local),
        FormatPercent(summary.off_rack), FormatPercent(summary.utilization),
        FormatPercent(summary.wasted), summary.failed_jobs,
        DescribeResourceUse(summary));
  }
  flags.json ? json.Finish() : table.Print();
  return absl::OkStatus();
}

}  // namespace jobtracker::cli
