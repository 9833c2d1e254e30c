#include "storage/hdfs/name_nodes.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/clock.h"
#include "base/status.h"
#include "storage/hdfs/webhdfs_responses.h"

namespace jobtracker {
namespace {

constexpr Duration kFailoverTime = std::chrono::seconds(15);
constexpr Duration kFirstPause = std::chrono::milliseconds(50);
constexpr Duration kMaxPause = std::chrono::seconds(2);
constexpr size_t kMaxResponseBytes = size_t{1} << 30;

absl::StatusOr<std::unique_ptr<HttpCall>> Begin(const HttpRequest& request) {
  ASSIGN_OR_RETURN(std::unique_ptr<HttpCall> call, HttpCall::Start(request));
  if (call->status() < 400) return call;
  return DecodeHdfsError(call->status(),
                         call->ReadRest(kMaxResponseBytes).value_or(""));
}

absl::StatusOr<std::string> Exchange(const HttpRequest& request) {
  ASSIGN_OR_RETURN(const std::unique_ptr<HttpCall> call, Begin(request));
  return call->ReadRest(kMaxResponseBytes);
}

}  // namespace

absl::StatusOr<std::string> NameNodes::Call(const char* method,
                                            const std::string& path,
                                            const std::string& operation) {
  std::string body;
  RETURN_IF_ERROR(CallActive(path, [&](const std::string& url) -> absl::Status {
    ASSIGN_OR_RETURN(body, Exchange({method, url + operation}));
    return absl::OkStatus();
  }));
  return body;
}

absl::StatusOr<std::unique_ptr<HttpCall>> NameNodes::Download(
    const std::string& path, int64_t offset) {
  std::unique_ptr<HttpCall> call;
  RETURN_IF_ERROR(CallActive(path, [&](const std::string& url) -> absl::Status {
    ASSIGN_OR_RETURN(call,
                     Begin({"GET", absl::StrCat(url, "OPEN&offset=", offset)}));
    return absl::OkStatus();
  }));
  return call;
}

absl::Status NameNodes::Upload(const std::string& path, int file,
                               int64_t size) {
  // Find the active NameNode first: a standby may refuse CREATE without saying
  // that it is a standby.
  Call("GET", "/", "GETFILESTATUS").IgnoreError();
  return CallActive(path, [&](const std::string& url) -> absl::Status {
    ASSIGN_OR_RETURN(
        const auto redirect,
        Begin(
            {"PUT",
             url + "CREATE&overwrite=true&createparent=false&permission=644"}));
    RETURN_IF_ERROR(redirect->ReadRest(kMaxResponseBytes).status());
    if (redirect->location().empty()) {
      return absl::FailedPreconditionError(
          "the NameNode names no DataNode to write to");
    }
    RETURN_IF_ERROR(
        Exchange({"PUT", redirect->location(), file, size}).status());

    // An interrupted upload leaves a file that looks complete.
    ASSIGN_OR_RETURN(const std::string body,
                     Exchange({"GET", url + "GETFILESTATUS"}));
    ASSIGN_OR_RETURN(const FileStatus written, DecodeHdfsStatus(body));
    if (written.length == size) return absl::OkStatus();
    return absl::UnavailableError(
        absl::StrCat("only ", written.length, " of ", size, " bytes arrived"));
  });
}

absl::Status NameNodes::CallActive(
    const std::string& path,
    absl::FunctionRef<absl::Status(const std::string&)> try_once) {
  const std::vector<std::string>& urls = cluster_.urls;
  const std::string rest = absl::StrCat(
      "/webhdfs/v1", PercentEncode(path), "?",
      cluster_.user.empty() ? ""
                            : "user.name=" + PercentEncode(cluster_.user) + "&",
      "op=");
  std::optional<Time> deadline;
  for (Duration pause = kFirstPause;; pause = std::min(2 * pause, kMaxPause)) {
    std::vector<std::string> causes;
    bool may_recover = false;
    for (size_t tried = 0, next = active_; tried < urls.size();
         ++tried, next = (next + 1) % urls.size()) {
      const absl::Status status = try_once(urls[next] + rest);
      if (!absl::IsUnavailable(status) && !absl::IsAborted(status)) {
        active_ = next;
        return Annotate(root() + path, status);
      }
      may_recover |= absl::IsUnavailable(status);
      causes.push_back(absl::StrCat(urls[next], ": ", status.message()));
    }
    // The deadline counts from the first failure: an upload may have run for
    // hours.
    if (!deadline) deadline = Now() + kFailoverTime;
    if (!may_recover || Now() + pause > *deadline) {
      return absl::UnavailableError(
          absl::StrCat(root(), path, ": cannot use WebHDFS at ",
                       absl::StrJoin(causes, ", nor at "),
                       " (the address comes from dfs.namenode.http-address, as "
                       "in HADOOP_CONF_DIR)"));
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace jobtracker
