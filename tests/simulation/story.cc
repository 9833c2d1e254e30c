#include "tests/simulation/story.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "jobtracker/v1/job_service.pb.h"
#include "scheduler/explain.h"
#include "scheduler/job/job_report.h"
#include "scheduler/sim/invariants.h"
#include "server/config.h"
#include "splitmeta/split_writer.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

// Such as "NODE_LOCAL" for LOCALITY_NODE_LOCAL.
template <typename Enum>
std::string Word(const std::string& (*name_of)(int), Enum value,
                 absl::string_view prefix) {
  return name_of(static_cast<int>(value)).substr(prefix.size());
}

}  // namespace

struct Story::Event {
  explicit Event(absl::string_view line) : text(line) {
    for (const absl::string_view word :
         absl::StrSplit(line, ' ', absl::SkipEmpty())) {
      const std::pair<std::string, std::string> option =
          absl::StrSplit(word, '=');
      if (option.second.empty()) {
        words.emplace_back(word);
      } else {
        options.insert(option);
      }
    }
  }

  std::string Option(const std::string& key,
                     const std::string& fallback) const {
    return options.contains(key) ? options.at(key) : fallback;
  }
  std::vector<std::string> List(const std::string& key) const {
    return absl::StrSplit(Option(key, ""), ',', absl::SkipEmpty());
  }
  int Number(const std::string& key, int fallback) const {
    return options.contains(key) ? std::stoi(options.at(key)) : fallback;
  }

  int64_t Size(const std::string& key) const {
    return Must(ParseSize(Option(key, "0")));
  }
  Allotment allotment() const {
    return {Size("memory"), {{"gpu", Number("gpu", 0)}}};
  }
  Labels labels() const {
    return options.contains("zone") ? Labels{{"zone", options.at("zone")}}
                                    : Labels();
  }
  Capabilities capabilities(const std::string& key) const {
    Capabilities set;
    for (const std::string& name : List(key)) {
      v1::Capability capability = {};
      if (!v1::Capability_Parse("CAPABILITY_" + name, &capability)) {
        throw std::invalid_argument("no such capability: " + name);
      }
      set.Add(capability);
    }
    return set;
  }
  std::optional<Capabilities> declared_capabilities() const {
    if (Number("old", 0) != 0) return std::nullopt;
    return options.contains("can") ? capabilities("can") : Capabilities::All();
  }

  std::string text;
  std::vector<std::string> words;
  std::map<std::string, std::string> options;
};

Story::Story() : scheduler_({}, 1, now_) {}

std::string Story::Play(absl::string_view events) {
  for (const absl::string_view event : absl::StrSplit(events, " & "))
    Apply(Event(event));
  Settle();
  return std::exchange(transcript_, {});
}

std::vector<std::string> Story::Running() const {
  std::vector<std::string> names;
  for (const auto& [name, actor] : actors_) {
    for (const auto& [id, report] : actor.attempts) {
      if (report.state == AttemptState::kRunning) names.push_back(NameOf(id));
    }
  }
  return names;
}

void Story::Apply(const Event& event) {
  const std::string& verb = event.words.at(0);
  const std::string& subject = event.words.at(1);
  absl::Status status;
  if (verb == "config") {
    const std::string toml =
        absl::StrReplaceAll(event.text.substr(verb.size()), {{";", "\n"}});
    scheduler_.Reconfigure(Must(ParseConfig(toml, "config")).scheduler);
  } else if (verb == "worker") {
    AddWorker(event);
  } else if (verb == "submit") {
    Submit(event);
  } else if (verb == "finish" || verb == "fail") {
    for (const std::string& name : std::span(event.words).subspan(1)) {
      AttemptReport& report = Report(name);
      const JobInProgress* job = cluster().FindJob(report.id.task.job);
      const bool commits =
          job != nullptr && job->settings().has_output &&
          StageKindOf(report.id.task) == job->output_stage().kind();
      report.state =
          commits ? AttemptState::kCommitPending : AttemptState::kSucceeded;
      if (verb == "fail")
        report = {report.id, AttemptState::kFailed, 0, 0, {}, {}, "boom"};
    }
  } else if (verb == "forget") {
    const AttemptId id = Report(subject).id;
    for (auto& [name, actor] : actors_) actor.attempts.erase(id);
  } else if (verb == "fault") {
    AttemptReport& report = Report(subject);
    report = {.id = report.id,
              .state = AttemptState::kFailed,
              .message = "disk",
              .worker_at_fault = true};
  } else if (verb == "oom") {
    AttemptReport& report = Report(subject);
    report = {.id = report.id,
              .state = AttemptState::kFailed,
              .message = "too much",
              .out_of_memory = true};
  } else if (verb == "sick" || verb == "low" || verb == "well") {
    actors_.at(subject).problem = verb == "well" ? "" : verb;
    actors_.at(subject).must_report = true;
  } else if (verb == "unfetchable" || verb == "unreachable") {
    const std::vector<std::string> parts = absl::StrSplit(subject, '.');
    const JobId job = JobNamed(parts.at(0));
    const AttemptId map = {
        {job, TaskType::kMap, std::stoi(parts.at(1).substr(1))},
        std::stoi(parts.at(2))};
    if (verb == "unfetchable") {
      scheduler_.OnFetchFailure(job, {map, "damaged"});
    } else {
      scheduler_.OnFetchFailure(
          job, {map, "silent", Report(event.options.at("by")).id});
    }
  } else if (verb == "outputs") {
    const MapOutputPage page =
        scheduler_.ListMapOutputs(JobNamed(subject), 0).value();
    for (const auto& [map, attempt, worker] : page.outputs) {
      transcript_ +=
          attempt == nullptr
              ? absl::StrCat("no m", map, "\n")
              : absl::StrCat(NameOf(attempt->id), " on ", worker->host, "\n");
    }
  } else if (verb == "idle") {
    Report(subject).idle = Must(ParseDuration(event.words.at(2)));
  } else if (verb == "read") {
    Report(subject).read = {std::stoi(event.words.at(2)),
                            Must(ParseDuration(event.words.at(3)))};
  } else if (verb == "mute" || verb == "unmute") {
    actors_.at(subject).mute = verb == "mute";
    actors_.at(subject).must_report = true;
  } else if (verb == "deafen") {
    actors_.at(subject).deaf = true;
  } else if (verb == "hangup") {
    actors_.at(subject).mute = true;
    scheduler_.OnHangUp(actors_.at(subject).session);
  } else if (verb == "drain" || verb == "resume") {
    status = scheduler_.SetDrained(subject, verb == "drain").status();
  } else if (verb == "retire") {
    status = scheduler_.RetireHost(subject).status();
  } else if (verb == "kill") {
    status = scheduler_.KillJob(JobNamed(subject), "on request");
  } else if (verb == "priority") {
    status = scheduler_.SetPriority(
        JobNamed(subject), static_cast<Priority>(std::stoi(event.words.at(2))));
  } else if (verb == "explain") {
    const Explanation why = Explain(cluster(), JobNamed(subject));
    absl::StrAppend(
        &transcript_,
        Word(v1::JobExplanation::WaitReason_Name, why.reason, "WAIT_REASON_"),
        why.reason != WaitReason::kRunningLimit
            ? ""
            : absl::StrCat(" of ", why.slots_available),
        why.avoided_hosts.empty() ? "" : ", avoiding ",
        absl::StrJoin(why.avoided_hosts, ","),
        why.missing_hosts.empty() ? "" : " ",
        absl::StrJoin(why.missing_hosts, ","));
    for (const int missing : why.missing_capabilities.numbers()) {
      transcript_ += " " + Word(v1::Capability_Name, missing, "CAPABILITY_");
    }
    transcript_ += "\n";
  } else if (verb == "counters") {
    for (const auto& [key, value] :
         AllCounters(*cluster().FindJob(JobNamed(subject)))) {
      if (value != 0)
        absl::StrAppend(&transcript_, key.second, " ", value, "\n");
    }
  } else if (verb == "store") {
    storing_ = subject == "on";
  } else if (verb == "wait") {
    Wait(Must(ParseDuration(subject)));
  } else {
    throw std::invalid_argument("no such event: " + event.text);
  }
  if (!status.ok())
    absl::StrAppend(&transcript_, "refused: ", status.message(), "\n");
}

void Story::AddWorker(const Event& event) {
  const std::string& name = event.words[1];
  actors_[name] = {.session = ++sessions_};
  std::vector<DataDirectory> data;
  for (const std::string& path : event.List("data")) data.push_back({path});
  scheduler_.AddWorker({.session = sessions_,
                        .worker_id = name,
                        .host = event.Option("host", name),
                        .rack = event.Option("rack", ""),
                        .map_slots = event.Number("slots", 1),
                        .reduce_slots = event.Number("reduce_slots", 0),
                        .data_directories = data,
                        .enforcement = event.Number("old", 0) != 0
                                           ? Enforcement::kNone
                                           : Enforcement::kSampling,
                        .offered = event.allotment(),
                        .labels = event.labels(),
                        .capabilities = event.declared_capabilities()});
}

void Story::Submit(const Event& event) {
  SplitWriter writer;
  for (const std::string& word : std::span(event.words).subspan(2)) {
    const auto [split, length] =
        std::pair<std::string, std::string>(absl::StrSplit(word, '*'));
    std::vector<std::string> hosts;
    if (split != "-") hosts = absl::StrSplit(split, ',');
    writer.Add({.ranges = {{}}}, length.empty() ? 1 : std::stoi(length), hosts);
  }
  jobs_.push_back(event.words[1]);
  auto job = Must(JobInProgress::Create(
      JobId{0, static_cast<int32_t>(jobs_.size() - 1)}, "",
      JobSettings{
          .queue = event.Option("queue", "default"),
          .priority = static_cast<Priority>(event.Number("priority", 3)),
          .slots_per_map = event.Number("slots", 1),
          .max_map_attempts = event.Number("attempts", 4),
          .max_failed_maps_percent = event.Number("failures", 0),
          .task_timeout = Must(ParseDuration(event.Option("timeout", "10m"))),
          .has_output = event.Number("output", 0) != 0,
          .reduces = event.Number("reduces", 0),
          .slow_start = event.Number("slow_start", 5) / 100.0,
          .pin_maps = event.Number("pin", 0) != 0,
          .node_input_directories = event.List("data"),
          .output_host = event.Option("output_host", ""),
          .output_path = "/data/out",
          .max_running_maps = event.Number("map_limit", 0),
          .max_running_reduces = event.Number("reduce_limit", 0),
          .capabilities = event.capabilities("needs"),
          .per_map = event.allotment(),
          .reduce_memory = event.Size("reduce_memory"),
          .max_memory = event.Size("max_memory"),
          .labels = event.labels(),
          .needs_enforcement = std::ranges::any_of(
              std::array{"memory", "reduce_memory", "gpu", "zone"},
              [&event](const char* key) {
                return event.options.contains(key);
              })},
      Must(ReadSplitMetaInfo(std::move(writer).Finish().meta_info, "")),
      JobPast::OfNewJob(1)));
  if (const absl::Status status = scheduler_.AddJob(std::move(job));
      !status.ok()) {
    absl::StrAppend(&transcript_, "refused: ", status.message(), "\n");
  }
}

// Workers report every second.
void Story::Wait(Duration duration) {
  const Time start = now_;
  for (Time wake = Settle(); now_ < start + duration;) {
    const size_t told = transcript_.size();
    const Time next_second =
        std::chrono::floor<std::chrono::seconds>(now_) + Duration(1000);
    now_ = std::min({wake, next_second, start + duration});
    scheduler_.SetTime(now_);
    for (auto& [name, actor] : actors_)
      actor.must_report |= now_ == next_second;
    wake = Settle();
    if (transcript_.size() > told) {
      transcript_.insert(
          told, absl::StrCat("after ", FormatDuration(now_ - start), "\n"));
    }
  }
}

Time Story::Settle() {
  while (true) {
    for (auto& [name, actor] : actors_) {
      if (actor.mute || !std::exchange(actor.must_report, false)) continue;
      Heartbeat heartbeat = {actor.session, ++actor.sequence};
      heartbeat.health.problem = actor.problem;
      heartbeat.health.can_end_jobs = actor.problem == "low";
      for (const auto& [id, report] : actor.attempts)
        heartbeat.reports.push_back(report);
      if (scheduler_.OnHeartbeat(std::move(heartbeat))) continue;
      absl::StrAppend(&transcript_, name,
                      " is told that its session is over\n");
      actor = {.mute = true};
    }
    if (storing_ && scheduler_.HasChanges()) {
      for (const auto& job :
           scheduler_.OnStored(scheduler_.TakeChanges().batch)) {
        const JobLifecycle& end = job->lifecycle();
        absl::StrAppend(&transcript_, jobs_[job->id().number], " ",
                        Word(v1::JobState_Name, end.state, "JOB_STATE_"),
                        end.failure.empty() ? "" : ": ", end.failure, "\n");
      }
    }
    const Time wake = scheduler_.Schedule();
    if (const absl::Status status = CheckInvariants(cluster()); !status.ok()) {
      throw std::logic_error(status.ToString());
    }
    const std::vector<SessionId> notified = scheduler_.TakeWorkersToNotify();
    bool quiet = wake > now_ && !(storing_ && scheduler_.HasChanges());
    for (auto& [name, actor] : actors_) {
      if (!actor.mute && std::ranges::count(notified, actor.session) > 0)
        Obey(name, actor);
      quiet &= actor.mute || !actor.must_report;
    }
    if (quiet) return wake;
  }
}

void Story::Obey(const std::string& name, Actor& actor) {
  const Orders orders = OrdersFor(scheduler_.cluster(), actor.session);
  actor.must_report = orders.urgent;
  const bool lost = orders.urgent && std::exchange(actor.deaf, false);
  const auto tell = [&](const char* order, const AttemptId& id,
                        const std::string& more) {
    absl::StrAppend(&transcript_, name, ": ", order, " ", NameOf(id), more,
                    lost ? " (lost)\n" : "\n");
  };
  std::map<AttemptId, AttemptReport> attempts = actor.attempts;
  for (const AttemptId& id : orders.acknowledged) attempts.erase(id);
  for (const AttemptId& id : orders.kills) {
    tell("kill", id, "");
    if (attempts.contains(id)) attempts[id].state = AttemptState::kKilled;
  }
  for (const auto& commit : orders.commits) {
    std::string more;
    for (const AttemptId& other : commit.revoked)
      more += ", revoking " + NameOf(other);
    tell("commit", commit.id, more);
    attempts[commit.id].state = AttemptState::kSucceeded;
  }
  for (const auto& [id, job, is_ahead] : orders.launches) {
    const Attempt& attempt = *job->FindAttempt(id);
    std::string more;
    if (id.task.type == TaskType::kMap) {
      more = absl::StrCat(
          " ", Word(v1::Locality_Name, attempt.locality, "LOCALITY_"), " ",
          Word(v1::PlacementReason_Name, attempt.reason, "PLACEMENT_REASON_"));
    }
    if (attempt.memory_limit > 0)
      more += " " + FormatSize(attempt.memory_limit);
    tell("launch", id, more);
    const Stage& stage = *job->FindStage(*StageKindOf(id.task));
    attempts[id] = {id, AttemptState::kRunning,
                    static_cast<int>(stage.need()[Resource::kMapSlots])};
  }
  if (!lost) actor.attempts = std::move(attempts);
}

JobId Story::JobNamed(const std::string& name) const {
  return {0,
          static_cast<int32_t>(std::ranges::find(jobs_, name) - jobs_.begin())};
}

std::string Story::NameOf(const AttemptId& id) const {
  std::string task = absl::StrCat("m", id.task.index);
  if (id.task.type == TaskType::kReduce) task[0] = 'r';
  if (id.task.type == TaskType::kJobSetup) task = "setup";
  if (id.task.type == TaskType::kJobCleanup) {
    task = StageKindOf(id.task) == StageKind::kCommit ? "commit" : "abort";
  }
  return absl::StrCat(jobs_[id.task.job.number], ".", task, ".", id.number);
}

AttemptReport& Story::Report(const std::string& name) {
  for (auto& [worker, actor] : actors_) {
    for (auto& [id, report] : actor.attempts) {
      if (NameOf(id) != name) continue;
      actor.must_report = true;
      return report;
    }
  }
  throw std::invalid_argument("no worker holds " + name);
}

}  // namespace jobtracker
