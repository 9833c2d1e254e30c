// The flags by which jobs ask for resources, and workers offer them.

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/flags/command_line.h"
#include "client/planning/job_request.h"
#include "worker/resources/offer.h"

namespace jobtracker::cli {
namespace {

using Assignments = std::map<std::string, std::string>;

absl::StatusOr<int64_t> ParseMemory(absl::string_view text) {
  ASSIGN_OR_RETURN(const int64_t bytes, ParseSize(text));
  // A bare number is bytes here, and megabytes to Hadoop and Slurm.
  if (bytes < 1 << 20)
    return Invalid("it must be at least 1M; write it like 512M or 4G");
  if (bytes > kMaxMemoryBytes) {
    return Invalid("it is over the limit of ", FormatSize(kMaxMemoryBytes));
  }
  return bytes;
}

absl::StatusOr<Duration> ParseMaxTime(absl::string_view text) {
  ASSIGN_OR_RETURN(const Duration time, ParseDuration(text));
  if (time > Duration::zero()) return time;
  return Invalid("it must be more than 0");
}

absl::StatusOr<Assignments> ParseAssignments(
    const std::vector<std::string>& texts) {
  Assignments assignments;
  for (const std::string& text : texts) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(text, absl::MaxSplits('=', 1));
    const std::string key(absl::StripAsciiWhitespace(parts.first));
    const std::string value(absl::StripAsciiWhitespace(parts.second));
    if (key.empty() || value.empty()) {
      return Invalid("'", text, "' needs a name, then =, then a value");
    }
    if (key.ends_with('!') || absl::StrContains(value, '=')) {
      return Invalid(
          "'", text,
          "' must be one name, one = and one value; repeat the flag for more");
    }
    if (assignments.emplace(key, value).first->second != value) {
      return Invalid(key, " is given twice, with different values");
    }
  }
  return assignments;
}

// Adds a flag that can be repeated, each time with KEY=VALUE. An error from
// `take` is a usage error.
CLI::Option* AddAssignments(
    CLI::App& command, const std::string& name,
    std::function<absl::Status(const Assignments&)> take,
    const std::string& help) {
  const auto parse =
      [name, take = std::move(take)](const std::vector<std::string>& texts) {
        const absl::StatusOr<Assignments> given = ParseAssignments(texts);
        const absl::Status status = given.ok() ? take(*given) : given.status();
        if (!status.ok()) {
          throw CLI::ValidationError(name, std::string(status.message()));
        }
      };
  return command
      .add_option_function<std::vector<std::string>>(name, parse, help)
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

absl::Status ReadNeededUnits(const Assignments& given,
                             v1::Requirements& asked) {
  UnitCounts units;
  for (const auto& [name, count] : given) {
    if (!absl::SimpleAtoi(count, &units[name]) || units[name] < 1) {
      return Invalid("'", count, "' is not a number of units, from 1 up");
    }
  }
  RETURN_IF_ERROR(CheckUnitCounts(units));
  asked.mutable_map_units()->insert(units.begin(), units.end());
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> ParseUnitNames(
    absl::string_view list) {
  std::vector<std::string> names;
  std::set<absl::string_view> seen;
  for (const absl::string_view part :
       absl::StrSplit(list, ',', absl::SkipWhitespace())) {
    const absl::string_view name = absl::StripAsciiWhitespace(part);
    if (!seen.insert(name).second)
      return Invalid("'", name, "' is listed twice");
    const bool is_range =
        absl::StrContains(name, '-') &&
        name.find_first_not_of("0123456789-") == absl::string_view::npos;
    if (is_range || absl::StrContains(name, ' ')) {
      return Invalid("'", name,
                     "' is no name for a unit; list each, with commas between");
    }
    names.emplace_back(name);
  }
  if (names.empty()) return Invalid("'", list, "' names no unit");
  return names;
}

// The first so many of those that the worker itself is shown. CUDA numbers a
// machine's devices from 0.
absl::StatusOr<std::vector<std::string>> NameGpus(int64_t count) {
  constexpr int64_t kMaxGpus = 1024;
  std::vector<std::string> names;
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
    names = absl::StrSplit(visible, ',', absl::SkipWhitespace());
    if (std::ssize(names) < count) {
      return Invalid("CUDA_VISIBLE_DEVICES shows the worker only ",
                     Plural(std::ssize(names), "GPU"));
    }
    names.resize(count);
    return names;
  }
  if (count > kMaxGpus) return Invalid("over the limit of ", kMaxGpus, " GPUs");
  for (int64_t i = 0; i < count; ++i) names.push_back(absl::StrCat(i));
  return names;
}

absl::Status ReadOfferedUnits(const Assignments& given, Offer& offer) {
  for (const auto& [name, text] : given) {
    int64_t& count = offer.units[name];
    // Otherwise "100G" would be one unit of that name.
    const bool is_count =
        !absl::StrContains(text, ',') &&
        (absl::ascii_isdigit(text.front()) || text.front() == '-');
    if (!is_count) {
      ASSIGN_OR_RETURN(offer.unit_names[name], ParseUnitNames(text));
      count = std::ssize(offer.unit_names[name]);
    } else if (!absl::SimpleAtoi(text, &count) || count < 1) {
      return Invalid(
          "a count must be a whole number from 1 up, and names need commas "
          "between them; for one unit named ",
          text, ", write ", name, "=", text, ",");
    } else if (name == kGpuResource) {
      ASSIGN_OR_RETURN(offer.unit_names[name], NameGpus(count));
    }
  }
  return CheckUnitCounts(offer.units);
}

}  // namespace

void AddRequirementFlags(CLI::App& command, JobRequest& job) {
  v1::Requirements& asked = job.requirements;
  const auto add_memory = [&](const char* name,
                              void (v1::Requirements::*set)(int64_t),
                              const char* help) {
    command
        .add_option_function<std::string>(
            name,
            [&asked, set](const std::string& text) {
              (asked.*set)(ParseMemory(text).value_or(0));
            },
            help)
        ->type_name("SIZE")
        ->check(Accepting(ParseMemory));
  };
  add_memory("--memory", &v1::Requirements::set_map_memory_bytes,
             "Reserve this for each task, and stop one that uses more");
  add_memory("--reduce-memory", &v1::Requirements::set_reduce_memory_bytes,
             "The same for each reduce [--memory]");
  add_memory(
      "--max-memory", &v1::Requirements::set_max_memory_bytes,
      "Try a task that was stopped again with twice as much, up to this");
  AddAssignments(
      command, "--resource",
      [&asked](const Assignments& given) {
        return ReadNeededUnits(given, asked);
      },
      "Units that each map needs, such as gpu=1")
      ->type_name("NAME=N");
  AddAssignments(
      command, "--require",
      [&asked](const Assignments& given) {
        asked.mutable_labels()->insert(given.begin(), given.end());
        return CheckLabels(given);
      },
      "Run only on workers with this label");
  AddParsed(command, "--timeout", ParseDuration, job.timeout,
            "Fail an attempt after this long with no reading, writing, logging "
            "or use of the CPU; 0 is never [10m]")
      ->type_name("DURATION");
  command
      .add_option_function<std::string>(
          "--max-time",
          [&asked](const std::string& text) {
            asked.set_max_time_ms(
                ParseMaxTime(text).value_or(Duration()).count());
          },
          "Fail an attempt that has worked for this long in all")
      ->type_name("DURATION")
      ->check(Accepting(ParseMaxTime));
}

void AddOfferFlags(CLI::App& worker, Offer& offer) {
  AddParsed(worker, "--memory", ParseMemory, offer.memory,
            "What tasks may reserve in all [90% of what it may use]")
      ->type_name("SIZE");
  AddAssignments(
      worker, "--resource",
      [&offer](const Assignments& given) {
        return ReadOfferedUnits(given, offer);
      },
      "Units for tasks: a count, as in license=4, or names, as in gpu=0,1")
      ->type_name("NAME=UNITS");
  AddAssignments(
      worker, "--label",
      [&offer](const Assignments& given) {
        offer.labels = given;
        return CheckLabels(given);
      },
      "A label that jobs can --require");
}

}  // namespace jobtracker::cli
