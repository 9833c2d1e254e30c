#include "worker/hadoop/jvm_pool.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "base/log.h"
#include "base/processes.h"
#include "base/secrets.h"
#include "base/status.h"
#include "google/protobuf/util/message_differencer.h"
#include "worker/attempt/attempt_context.h"
#include "worker/logs/task_logs.h"

namespace jobtracker {
namespace {

constexpr Duration kLongestJvmIdle = std::chrono::seconds(15);

// docs/hadoop.md names it, and tests/ecosystem runs it.
constexpr std::array kOldestTestedHadoop = {3, 2, 4};

// `version` is such as "3.1.1" or a vendor's "3.1.1.7.1.9.0-387". False if it
// does not start with three numbers.
bool IsOlderThanTested(absl::string_view version) {
  const std::vector<absl::string_view> parts =
      absl::StrSplit(version, absl::ByAnyChar(".-"));
  std::array<int, 3> numbers = {};
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (i == parts.size() || !absl::SimpleAtoi(parts[i], &numbers[i])) {
      return false;
    }
  }
  return numbers < kOldestTestedHadoop;
}

// JVMs run in other directories, so each entry is made absolute.
std::string CompleteClassPath(const std::string& given) {
  std::error_code ignored;
  std::vector<std::string> entries;
  for (const absl::string_view entry :
       absl::StrSplit(given, ':', absl::SkipWhitespace())) {
    entries.push_back(std::filesystem::absolute(
        std::string(absl::StripAsciiWhitespace(entry)), ignored));
  }
  const std::string adapter = FindOwnFile("jobtracker-hadoop.jar", "share");
  if (!adapter.empty()) entries.push_back(adapter);
  return absl::StrJoin(entries, ":");
}

absl::Status LinkAll(const std::string& from, const std::string& into) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names,
                   LocalFileSystem().List(from));
  for (const std::string& name : names) {
    std::error_code error;
    std::filesystem::create_symlink(JoinPath(from, name), JoinPath(into, name),
                                    error);
    RETURN_IF_ERROR(absl::ErrnoToStatus(error.value(), JoinPath(into, name)));
  }
  return absl::OkStatus();
}

}  // namespace

TaskJvm::~TaskJvm() {
  jvm.reset();
  job->RemoveDirectory(directory).IgnoreError();
}

JvmPool::JvmPool(DelegatedCgroup* delegated, const Allocator& allocator,
                 Environment environment, const std::string& class_path,
                 std::string directory)
    : delegated_(delegated),
      allocator_(allocator),
      environment_(std::move(environment)),
      directory_(std::move(directory)) {
  environment_["CLASSPATH"] = CompleteClassPath(class_path);
}

absl::Status JvmPool::Check() {
  ASSIGN_OR_RETURN(const std::unique_ptr<Jvm> jvm, StartPlain(directory_));
  std::string log;
  const absl::StatusOr<jvm::Event> answer = jvm->Ask(
      {}, {[&log](absl::string_view text) { absl::StrAppend(&log, text); },
           [](const auto&) {}});
  const jvm::Event::Result result = answer.value_or(jvm::Event()).result();
  const std::string failure =
      answer.ok() ? result.failure().substr(0, result.failure().find('\n'))
                  : std::string(answer.status().message());
  if (IsOlderThanTested(result.hadoop_version())) {
    const std::string age =
        absl::StrCat("--hadoop-classpath has Hadoop ", result.hadoop_version(),
                     ", and the oldest that is tested is ",
                     absl::StrJoin(kOldestTestedHadoop, "."));
    if (!failure.empty()) {
      return absl::FailedPreconditionError(
          absl::StrCat("cannot run Java tasks: ", age,
                       "; every task would fail with ", failure));
    }
    LogWarning(age);
  }
  if (answer.ok() && failure.empty()) return absl::OkStatus();
  return WithEndOfLog(
      absl::FailedPreconditionError(absl::StrCat(
          "cannot run Java tasks: they need java, on the PATH or in JAVA_HOME, "
          "and a --hadoop-classpath with Hadoop's jars and "
          "jobtracker-hadoop.jar; ",
          failure)),
      log);
}

absl::StatusOr<std::unique_ptr<Jvm>> JvmPool::StartPlain(
    const std::string& directory, const JobOwner& owner) {
  return Jvm::Start({directory, "-XX:TieredStopAtLevel=1",
                     owner.Personalize(environment_), delegated_, owner},
                    {});
}

absl::StatusOr<std::unique_ptr<TaskJvm>> JvmPool::Take(
    const AttemptContext& attempt, const jvm::Localized& localized,
    const jvm::JvmSettings& settings) {
  CachedJob& job = attempt.job;
  // A JVM learns of its units when it starts.
  std::unique_ptr<TaskJvm> idle = attempt.launch.resources().units().empty()
                                      ? TakeIdle(job, settings)
                                      : nullptr;
  MakeRoom();
  if (idle != nullptr) {
    RETURN_IF_ERROR(idle->jvm->enclosure().Limit(attempt.launch));
    return idle;
  }

  auto made = std::make_unique<TaskJvm>();
  made->job = job.shared_from_this();
  made->settings = &settings;
  made->directory = JoinPath(directory_, "jvm-" + RandomUuid());
  RETURN_IF_ERROR(job.owner().MakeDirectory(made->directory));
  RETURN_IF_ERROR(MakeDirectories(JoinPath(made->directory, ".tmp")));
  RETURN_IF_ERROR(LinkAll(job.jvm_localization().directory(), made->directory));

  ASSIGN_OR_RETURN(made->first_files, LocalFileSystem().List(made->directory));

  Environment environment = job.owner().Personalize(environment_);
  for (const auto& [name, value] : settings.environment()) {
    environment[name] = value;
  }
  for (const auto& [name, value] : attempt.unit_variables)
    environment[name] = value;
  const std::string own = absl::StrJoin(localized.class_path(), ":");
  std::string& class_path = environment["CLASSPATH"];
  class_path = localized.class_path_first()
                   ? absl::StrCat(own, ":", class_path)
                   : absl::StrCat(class_path, ":", own);
  ASSIGN_OR_RETURN(made->jvm, Jvm::Start({made->directory,
                                          R"(-Djava.io.tmpdir="$PWD/.tmp" )" +
                                              settings.options(),
                                          environment, delegated_, job.owner()},
                                         attempt.launch));
  return made;
}

void JvmPool::Offer(std::unique_ptr<TaskJvm>& jvm) {
  const auto files = LocalFileSystem().List(jvm->directory);
  if (!files.ok() || *files != jvm->first_files) return;
  jvm->idle_use = jvm->jvm->enclosure().Sample(INT64_MAX);
  const MutexLock lock(mutex_);
  jvm->idle_since = Now();
  idle_.push_back(std::move(jvm));
}

void JvmPool::Trim(Time now) {
  const MutexLock lock(mutex_);
  while (
      IsOverMemory() ||
      (!idle_.empty() && idle_.front()->idle_since + kLongestJvmIdle < now)) {
    ShutDownLongestIdle();
  }
  shutdowns_.remove_if([](const std::shared_future<void>& shutdown) {
    return shutdown.wait_for(Duration::zero()) == std::future_status::ready;
  });
}

void JvmPool::MakeRoom() {
  std::vector<std::shared_future<void>> awaited;
  for (const MutexLock lock(mutex_); IsOverMemory();) {
    ShutDownLongestIdle();
    awaited.push_back(shutdowns_.back());
  }
  for (const std::shared_future<void>& shutdown : awaited) shutdown.wait();
}

bool JvmPool::IsOverMemory() const {
  int64_t memory = 0;
  for (const std::unique_ptr<TaskJvm>& idle : idle_)
    memory += idle->idle_use.memory;
  return !idle_.empty() && memory > allocator_.unreserved_memory();
}

void JvmPool::ShutDownLongestIdle() {
  shutdowns_.push_back(std::async(
      std::launch::async,
      [](std::unique_ptr<TaskJvm> idle) { idle->jvm->ShutDown([](auto) {}); },
      std::move(idle_.front())));
  idle_.pop_front();
}

// If none fits, one is shut down to make room. So there are never more JVMs
// than the most tasks that have run at once.
std::unique_ptr<TaskJvm> JvmPool::TakeIdle(const CachedJob& job,
                                           const jvm::JvmSettings& settings) {
  const MutexLock lock(mutex_);
  const auto found =
      std::ranges::find_if(idle_, [&](const std::unique_ptr<TaskJvm>& idle) {
        return idle->job.get() == &job && !idle->jvm->has_exited() &&
               google::protobuf::util::MessageDifferencer::Equals(
                   *idle->settings, settings);
      });
  if (found == idle_.end()) {
    if (!idle_.empty()) ShutDownLongestIdle();
    return nullptr;
  }
  std::unique_ptr<TaskJvm> taken = std::move(*found);
  idle_.erase(found);
  return taken;
}

}  // namespace jobtracker
