#include "client/connection/access.h"

#include <google/protobuf/util/json_util.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/address.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"

namespace jobtracker {
namespace {

std::string GetEnv(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string HomeDirectory() {
  if (std::string home = GetEnv("HOME"); !home.empty()) return home;
  const passwd* user = getpwuid(getuid());
  return user == nullptr ? "." : user->pw_dir;
}

}  // namespace

std::string DefaultStateDirectory() {
  const std::string base = GetEnv("XDG_STATE_HOME");
  return (base.empty() ? HomeDirectory() + "/.local/state" : base) +
         "/jobtracker";
}

std::string AccessFilePath(const std::string& given) {
  if (!given.empty()) return given;
  const std::string set = GetEnv("JOBTRACKER_ACCESS");
  return set.empty() ? DefaultStateDirectory() + "/access.json" : set;
}

absl::StatusOr<v1::Access> ReadAccessFile(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadFile(path, 1 << 20);
  if (absl::IsNotFound(text.status())) {
    return absl::NotFoundError(absl::StrCat(
        "there is no access file at ", path,
        "; start a tracker with `jobtracker serve`, or name its access file "
        "with --access or JOBTRACKER_ACCESS"));
  }
  RETURN_IF_ERROR(text.status());
  return ParseAccess(*text, path);
}

absl::StatusOr<v1::Access> ParseAccess(absl::string_view text,
                                       const std::string& path) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  v1::Access access;
  // The parser's own message would quote the file, and so its secret.
  if (!google::protobuf::util::JsonStringToMessage(
           std::string(absl::StripPrefix(text, kByteOrderMark)), &access,
           options)
           .ok() ||
      !ParseHostPort(access.address()).ok() || access.server_name().empty() ||
      !absl::StrContains(access.authority(), "\n-----END CERTIFICATE-----") ||
      !std::ranges::all_of(access.token(), absl::ascii_isgraph)) {
    return Invalid(path, " is damaged or is not an access file; copy it again");
  }
  return access;
}

}  // namespace jobtracker
