#include "storage/file_systems.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "storage/hdfs/webhdfs.h"

namespace jobtracker {
namespace {

// Empty for a path that has none.
absl::string_view SchemeOf(absl::string_view path) {
  if (absl::StartsWith(path, "hdfs:/")) return "hdfs";
  const size_t end = path.find("://");
  const absl::string_view scheme = path.substr(0, end);
  return end != absl::string_view::npos &&
                 std::ranges::all_of(scheme, absl::ascii_isalnum)
             ? scheme
             : "";
}

}  // namespace

FileSystems::FileSystems()
    : load_([] {
        return absl::UnimplementedError("only a local path will do here");
      }) {}

absl::StatusOr<FileSystem*> FileSystems::For(absl::string_view path) {
  if (IsLocalPath(path)) return &LocalFileSystem();
  const absl::string_view scheme = SchemeOf(path);
  if (scheme != "hdfs" && scheme != "webhdfs") {
    return absl::UnimplementedError(absl::StrCat(
        path, ": ", scheme,
        ":// is not supported; use HDFS, or a local or shared disk"));
  }
  absl::string_view rest = path.substr(scheme.size());
  const std::string authority(
      absl::ConsumePrefix(&rest, "://") ? rest.substr(0, rest.find('/')) : "");

  const MutexLock lock(mutex_);
  if (!settings_) settings_ = load_();
  RETURN_IF_ERROR(Annotate(path, settings_->status()));
  std::unique_ptr<FileSystem>& fs = remote_[{std::string(scheme), authority}];
  if (fs == nullptr) {
    ASSIGN_OR_RETURN(
        HdfsCluster cluster,
        Annotate(path, FindHdfsCluster(**settings_, scheme, authority)));
    fs = MakeWebHdfs(std::move(cluster), spool_directory_);
  }
  return fs.get();
}

HdfsSettings FileSystems::settings_used() {
  const MutexLock lock(mutex_);
  return settings_ ? settings_->value_or(HdfsSettings()) : HdfsSettings();
}

bool IsLocalPath(absl::string_view path) {
  const absl::string_view scheme = SchemeOf(path);
  return scheme.empty() || scheme == "file";
}

}  // namespace jobtracker
