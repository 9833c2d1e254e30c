#include "client/node/remote_host.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/clock.h"
#include "base/data_directory.h"
#include "base/status.h"
#include "client/connection/connection.h"
#include "storage/file_system.h"

namespace jobtracker {
namespace {

constexpr Duration kMaxSilenceOfRead = std::chrono::seconds(15);
// A worker that has hung fails to answer the connection's pings much sooner.
constexpr Duration kMaxSilenceOfChange = std::chrono::minutes(30);
constexpr Duration kMaxBusyTime = std::chrono::minutes(1);
// How long an answer that names no worker, or an error, is believed.
constexpr Duration kLifetimeOfBadNews = std::chrono::milliseconds(200);

// Null if there is none. Of nested directories, the innermost decides.
const v1::DataServer* FindServer(const v1::DataHost& host,
                                 absl::string_view path) {
  const v1::DataServer* best = nullptr;
  size_t longest = 0;
  for (const v1::DataServer& server : host.servers()) {
    const v1::DataDirectory* directory = InnermostDirectory(server, path);
    if (directory != nullptr && directory->path().size() > longest) {
      best = &server;
      longest = directory->path().size();
    }
  }
  return best;
}

}  // namespace

const v1::DataDirectory* InnermostDirectory(const v1::DataServer& server,
                                            absl::string_view path) {
  const v1::DataDirectory* innermost = nullptr;
  for (const v1::DataDirectory& directory : server.directories()) {
    if (IsWithin(path, directory.path()) &&
        (innermost == nullptr ||
         directory.path().size() > innermost->path().size())) {
      innermost = &directory;
    }
  }
  return innermost;
}

absl::Status CallDataServer(DataClient& client, absl::string_view host,
                            const v1::DataServer& server,
                            const DataCall& call) {
  const Time deadline = Now() + kMaxBusyTime;
  for (Duration pause(2);; pause = std::min(2 * pause, Duration(100))) {
    bool has_answered = false;
    const absl::Status status = client.Call(
        server, call.request,
        call.changes_files ? kMaxSilenceOfChange : kMaxSilenceOfRead,
        call.response, [&] {
          has_answered = true;
          call.on_response();
        });
    const bool is_busy = absl::IsResourceExhausted(status);
    if (is_busy && !has_answered && Now() < deadline) {
      std::this_thread::sleep_for(pause);
      continue;
    }
    if (!is_busy && !absl::IsUnavailable(status)) return status;
    return HostOutOfReachError(
        absl::StrCat("the host ", host, " does not answer at ",
                     server.address(), ": ", status.message()));
  }
}

absl::Status MissingHostError(absl::string_view host,
                              absl::string_view directory) {
  return HostOutOfReachError(
      absl::StrCat("the host ", host, " does not answer: it has served ",
                   directory, ", and no worker there does now"));
}

absl::Status CheckIsOneMachine(const v1::DataHost& host) {
  std::map<absl::string_view, absl::string_view> fingerprints;
  for (const v1::DataServer& server : host.servers()) {
    for (const v1::DataDirectory& directory : server.directories()) {
      if (directory.fingerprint().empty()) continue;
      const auto first =
          fingerprints.emplace(directory.path(), directory.fingerprint()).first;
      if (first->second == directory.fingerprint()) continue;
      return absl::FailedPreconditionError(absl::StrCat(
          "two workers named ", host.name(), " serve different directories as ",
          directory.path(), ", one of them at ", server.address(),
          "; give each machine a --host of its own"));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const v1::DataHost>> RemoteHost::Describe() {
  const MutexLock lock(mutex_);
  const Time asked_at = Now();
  if (asked_at < ask_again_at_) return host_;
  absl::StatusOr<v1::DataHost> answer = lookup_(name_);
  ask_again_at_ = Now() + kLifetimeOfBadNews;
  if (answer.ok()) {
    grants_expire_at_ = asked_at;
    if (!answer->servers().empty()) {
      const Duration lifetime(answer->servers(0).grant_lifetime_ms());
      grants_expire_at_ += lifetime;
      if (answer->missing_directories().empty()) {
        ask_again_at_ = asked_at + lifetime / 2;
      }
    }
    host_ = std::make_shared<const v1::DataHost>(*std::move(answer));
  } else if (!IsTransient(answer.status())) {
    // Not kNotFound, which would say that a file does not exist.
    host_ = absl::FailedPreconditionError(answer.status().message());
  } else if (host_.ok() && Now() < grants_expire_at_) {
    // Reading goes on while the tracker is down, as long as the grants last.
    ask_again_at_ = grants_expire_at_;
  } else {
    host_ = HostOutOfReachError(
        absl::StrCat("cannot ask the tracker for the host ", name_, ": ",
                     answer.status().message()));
  }
  return host_;
}

absl::StatusOr<v1::DataServer> RemoteHost::ServerOf(const std::string& path) {
  ASSIGN_OR_RETURN(const auto host, Annotate(path, Describe()));
  if (const absl::Status is_one = CheckIsOneMachine(*host); !is_one.ok()) {
    Expire();
    return is_one;
  }
  const absl::string_view inner = Path(path).path();
  if (const v1::DataServer* server = FindServer(*host, inner)) return *server;
  for (const std::string& directory : host->missing_directories()) {
    if (IsWithin(inner, directory) || IsWithin(directory, inner)) {
      return Annotate(path, MissingHostError(host->name(), directory));
    }
  }
  for (const v1::DataServer& server : host->servers()) {
    for (const v1::DataDirectory& directory : server.directories()) {
      if (IsWithin(directory.path(), inner)) return server;
    }
  }
  Expire();
  return absl::PermissionDeniedError(absl::StrCat(
      path, " is in no data directory of ", host->name(),
      "; its worker needs --data for input, or --data-rw for output"));
}

absl::Status RemoteHost::Call(const std::string& path, const DataCall& call) {
  bool has_answered = false;
  DataCall watched = call;
  watched.on_response = [&] {
    has_answered = true;
    call.on_response();
  };
  const auto is_stale = [](const absl::Status& status) {
    return IsHostOutOfReach(status) || absl::IsUnauthenticated(status);
  };

  ASSIGN_OR_RETURN(const v1::DataServer server, ServerOf(path));
  absl::Status status = CallDataServer(client_, name_, server, watched);
  if (!is_stale(status)) return status;
  Expire();
  ASSIGN_OR_RETURN(const v1::DataServer successor, ServerOf(path));
  // A restart may have lost what was written, so no change outlives one.
  const bool may_repeat = successor.authority() == server.authority()
                              ? absl::IsUnauthenticated(status)
                              : !call.changes_files && !has_answered;
  if (may_repeat) status = CallDataServer(client_, name_, successor, watched);
  return is_stale(status)
             ? HostOutOfReachError(absl::StrCat(path, ": ", status.message()))
             : status;
}

void RemoteHost::Expire() {
  const MutexLock lock(mutex_);
  ask_again_at_ = std::min(ask_again_at_, Now());
}

}  // namespace jobtracker
