#include "storage/hdfs/hdfs_session.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/address.h"
#include "base/kerberos.h"
#include "base/status.h"
#include "storage/hdfs/webhdfs_responses.h"

namespace jobtracker {
namespace {

constexpr int kMaxDataNodesTried = 4;
constexpr size_t kMaxRedirectBytes = 1 << 20;

// A NameNode sends a transfer on to the nearest DataNode, even if that has just
// died. So each one that fails is excluded from the next request.
//
// `transfer` gets the NameNode's answer. That is a redirect, unless a gateway
// serves the file itself.
absl::Status TransferViaDataNode(
    const char* method, const std::string& url,
    absl::FunctionRef<absl::Status(std::unique_ptr<HttpCall>&)> transfer) {
  std::string exclusions;
  absl::Status failure;
  for (int i = 0; i < kMaxDataNodesTried; ++i) {
    absl::StatusOr<std::unique_ptr<HttpCall>> answer =
        BeginHdfsCall({.method = method,
                       .url = url + exclusions,
                       .follows_redirects = false});
    // It refuses once all DataNodes that could serve are excluded.
    if (!answer.ok()) return i == 0 ? answer.status() : failure;
    const std::string location = (*answer)->location();
    if (location.empty()) return transfer(*answer);
    RETURN_IF_ERROR((*answer)->ReadRest(kMaxRedirectBytes).status());
    failure = transfer(*answer);
    if (!absl::IsUnavailable(failure) && !absl::IsAborted(failure)) break;

    const std::string address(Path(location).authority());
    failure = Annotate("its DataNode " + address, failure);
    // Hadoop's client names it as the URL does, but only its IP address is sure
    // to match.
    std::vector<std::string> names =
        ResolveHost(ParseHostPort(address).value_or(HostPort()).host);
    names.push_back(address);
    absl::StrAppend(&exclusions, i == 0 ? "&excludedatanodes=" : ",",
                    absl::StrJoin(names, ","));
  }
  return failure;
}

}  // namespace

HdfsSession::HdfsSession(HdfsCluster cluster,
                         std::optional<std::string> job_token)
    : nodes_(std::move(cluster)),
      job_token_(std::move(job_token)),
      needs_kerberos_(nodes_.cluster().needs_kerberos) {}

HdfsSession::~HdfsSession() {
  // If this fails, it expires by itself.
  if (own_token_ && !own_token_->empty()) {
    nodes_.CancelToken(*own_token_).IgnoreError();
  }
}

absl::StatusOr<std::string> HdfsSession::Call(const char* method,
                                              const std::string& path,
                                              const std::string& operation) {
  std::string body;
  RETURN_IF_ERROR(
      CallLoggedIn(path, [&](const std::string& url) -> absl::Status {
        ASSIGN_OR_RETURN(body, ExchangeWithHdfs({method, url + operation}));
        return absl::OkStatus();
      }));
  return body;
}

absl::StatusOr<std::unique_ptr<HttpCall>> HdfsSession::Download(
    const std::string& path, int64_t offset, std::optional<int64_t> end) {
  std::string operation = absl::StrCat("OPEN&offset=", offset);
  if (end) absl::StrAppend(&operation, "&length=", *end - offset);
  std::unique_ptr<HttpCall> call;
  const auto open = [&call](std::unique_ptr<HttpCall>& answer) -> absl::Status {
    if (answer->location().empty()) {
      call = std::move(answer);
    } else {
      ASSIGN_OR_RETURN(call, BeginHdfsCall({"GET", answer->location()}));
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(CallLoggedIn(path, [&](const std::string& url) {
    return TransferViaDataNode("GET", url + operation, open);
  }));
  return call;
}

absl::Status HdfsSession::Upload(const std::string& path, int file,
                                 int64_t size) {
  // Find the active NameNode first: a standby may refuse CREATE without saying
  // that it is a standby.
  Call("GET", "/", "GETFILESTATUS").IgnoreError();
  const auto send = [&](const std::unique_ptr<HttpCall>& answer) {
    if (answer->location().empty()) {
      return absl::FailedPreconditionError(
          "the NameNode names no DataNode to write to");
    }
    return ExchangeWithHdfs({"PUT", answer->location(), file, size}).status();
  };
  return CallLoggedIn(path, [&](const std::string& url) -> absl::Status {
    RETURN_IF_ERROR(TransferViaDataNode(
        "PUT",
        absl::StrCat(url, "CREATE&overwrite=true&createparent=false",
                     PermissionsFor(0666)),
        send));

    // An interrupted upload leaves a file that looks complete.
    ASSIGN_OR_RETURN(const std::string body,
                     ExchangeWithHdfs({"GET", url + "GETFILESTATUS"}));
    ASSIGN_OR_RETURN(const FileStatus written, DecodeHdfsStatus(body));
    if (written.length == size) return absl::OkStatus();
    return absl::UnavailableError(
        absl::StrCat("only ", written.length, " of ", size, " bytes arrived"));
  });
}

absl::StatusOr<std::string> HdfsSession::MakeDirectories(
    const std::string& path) {
  return Call("PUT", path, "MKDIRS" + PermissionsFor(0777));
}

absl::Status HdfsSession::CallLoggedIn(const std::string& path,
                                       NameNodes::Try try_once) {
  if (job_token_) {
    const absl::Status status = nodes_.CallActive(path, *job_token_, try_once);
    if (!absl::IsUnauthenticated(status)) return status;
    return WithMessage(
        status,
        absl::StrCat(status.message(),
                     job_token_->empty()
                         ? ", and the job has no token for it; submit the job "
                           "with a HADOOP_CONF_DIR that asks for Kerberos"
                         : "; the job's token is no longer valid, and the "
                           "tracker's log says if it could not be renewed"));
  }
  ASSIGN_OR_RETURN(std::string token, OwnToken(/*refused=*/std::nullopt));
  absl::Status status = nodes_.CallActive(path, token, try_once);
  if (!absl::IsUnauthenticated(status)) return status;
  // The settings did not tell of Kerberos, or the token has expired.
  needs_kerberos_ = true;
  ASSIGN_OR_RETURN(token, OwnToken(/*refused=*/token));
  return nodes_.CallActive(path, token, try_once);
}

absl::StatusOr<std::string> HdfsSession::OwnToken(
    const std::optional<std::string>& refused) {
  if (!needs_kerberos_) return "";
  const MutexLock lock(mutex_);
  if (!own_token_ || own_token_ == refused) {
    ASSIGN_OR_RETURN(const std::string self,
                     Annotate(root(), KerberosPrincipal()));
    ASSIGN_OR_RETURN(own_token_, nodes_.FetchToken(/*renewer=*/self));
  }
  return *own_token_;
}

// Under a directory with a default ACL, HDFS takes the unmasked mode instead.
std::string HdfsSession::PermissionsFor(int mode) const {
  return absl::StrFormat("&permission=%03o&unmaskedpermission=%03o",
                         mode & ~cluster().umask, mode);
}

}  // namespace jobtracker
