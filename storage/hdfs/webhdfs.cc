// HDFS, through its REST API, WebHDFS.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/files.h"
#include "base/status.h"
#include "storage/glob.h"
#include "storage/hdfs/name_nodes.h"
#include "storage/hdfs/webhdfs_responses.h"
#include "storage/schemes.h"

namespace jobtracker {
namespace {

// The path as WebHDFS takes it, with no scheme or authority.
std::string InnerPath(absl::string_view path) {
  return Path(path).NormalizedPath();
}

absl::StatusOr<FileStatus> Describe(NameNodes& nodes,
                                    const std::string& inner) {
  ASSIGN_OR_RETURN(const std::string body,
                   nodes.Call("GET", inner, "GETFILESTATUS"));
  return Annotate(nodes.root() + inner, DecodeHdfsStatus(body));
}

// Resumes at its current offset if a transfer fails.
class HdfsInput final : public InputStream {
 public:
  HdfsInput(NameNodes& nodes, std::string path, const PlannedRead& read)
      : nodes_(nodes),
        path_(std::move(path)),
        planned_(read.identity),
        offset_(read.offset) {}

  absl::Status Connect() {
    call_.reset();
    absl::StatusOr<std::unique_ptr<HttpCall>> call =
        nodes_.Download(path_, offset_);
    if (call.ok()) call_ = std::move(*call);
    // To HDFS, reading at the very end is an error.
    const bool may_be_at_end = absl::IsFailedPrecondition(call.status());
    if (!may_be_at_end && !(call.ok() && planned_)) return call.status();
    // After the download has begun, so that it is of this file or an older one.
    ASSIGN_OR_RETURN(const FileStatus file, Describe(nodes_, path_));
    RETURN_IF_ERROR(CheckIsAsPlanned(file));
    return offset_ >= file.length ? absl::OkStatus() : call.status();
  }

  absl::StatusOr<size_t> Read(char* buffer, size_t size) override {
    if (planned_) {
      if (offset_ >= planned_->length) return 0;
      size = std::min<size_t>(size, planned_->length - offset_);
    }
    while (call_ != nullptr) {
      const absl::StatusOr<size_t> count = call_->Read(buffer, size);
      if (count.ok() && *count == 0) break;
      if (count.ok()) {
        offset_ += static_cast<int64_t>(*count);
        return count;
      }
      // The loop ends: Connect fails unless it gets some bytes, or the end of
      // the file.
      RETURN_IF_ERROR(Connect());
    }
    if (!planned_) return 0;
    return NotAsPlannedError(nodes_.root() + path_, "ends too soon");
  }

 private:
  // HDFS cannot rewrite a file, but for truncating it and appending to it.
  absl::Status CheckIsAsPlanned(const FileStatus& file) const {
    if (!planned_) return absl::OkStatus();
    const std::string path = nodes_.root() + path_;
    if (file.inode != planned_->inode) {
      return NotAsPlannedError(path, "has been replaced");
    }
    return file.length < planned_->length
               ? NotAsPlannedError(path, "has been truncated")
               : absl::OkStatus();
  }

  NameNodes& nodes_;
  const std::string path_;
  const std::optional<FileIdentity> planned_;
  int64_t offset_;
  std::unique_ptr<HttpCall> call_;
};

// Writes to a local spool file and uploads that on Close, so that a failed
// transfer can be repeated.
class HdfsOutput final : public OutputStream {
 public:
  HdfsOutput(NameNodes& nodes, std::string path, UniqueFd spool)
      : nodes_(nodes), path_(std::move(path)), spool_(std::move(spool)) {}

  absl::Status Write(absl::string_view bytes) override {
    size_ += std::ssize(bytes);
    return Annotate("the local copy of " + path_,
                    jobtracker::WriteAll(spool_.get(), bytes));
  }
  absl::Status Close() override {
    return nodes_.Upload(path_, spool_.get(), size_);
  }

 private:
  NameNodes& nodes_;
  const std::string path_;
  const UniqueFd spool_;
  int64_t size_ = 0;
};

class WebHdfs final : public FileSystem {
 public:
  WebHdfs(HdfsCluster cluster, std::string spool_directory)
      : nodes_(std::move(cluster)),
        spool_directory_(std::move(spool_directory)) {}

  std::string Qualify(const std::string& path) override {
    return nodes_.root() + InnerPath(path);
  }
  std::string NativePath(const std::string& path) override {
    return Qualify(path);
  }

  absl::StatusOr<FileStatus> Stat(const std::string& path) override {
    return Describe(nodes_, InnerPath(path));
  }

  absl::StatusOr<std::vector<std::string>> List(
      const std::string& path) override {
    std::vector<std::string> names;
    for (bool has_more = true; has_more;) {
      const std::string after =
          names.empty() ? "" : "&startAfter=" + PercentEncode(names.back());
      ASSIGN_OR_RETURN(
          const std::string body,
          GetWithFallback(path, "LISTSTATUS_BATCH" + after, "LISTSTATUS"));
      ASSIGN_OR_RETURN(const HdfsListing page,
                       Annotate(path, DecodeHdfsListing(body)));
      if (!names.empty() && std::ranges::count(page.names, names.back()) > 0) {
        return absl::FailedPreconditionError(
            path + ": its listing starts over after " + names.back());
      }
      names.insert(names.end(), page.names.begin(), page.names.end());
      has_more = page.has_more && !page.names.empty();
    }
    std::ranges::sort(names);
    return names;
  }

  absl::StatusOr<std::vector<std::string>> Glob(
      const std::string& pattern) override {
    return GlobByListing(*this, nodes_.root(), InnerPath(pattern));
  }

  absl::StatusOr<std::vector<FileBlock>> Blocks(
      const std::string& path) override {
    const absl::StatusOr<std::string> body =
        GetWithFallback(path, "GETFILEBLOCKLOCATIONS", "GET_BLOCK_LOCATIONS");
    // A gateway such as HttpFS may know neither operation.
    if (absl::IsInvalidArgument(body.status()) ||
        absl::IsFailedPrecondition(body.status())) {
      return std::vector<FileBlock>();
    }
    RETURN_IF_ERROR(body.status());
    return Annotate(path, DecodeHdfsBlocks(*body));
  }

  absl::StatusOr<std::unique_ptr<InputStream>> Open(const std::string& path,
                                                    int64_t offset) override {
    return OpenPlanned(path, {offset});
  }

  absl::StatusOr<std::unique_ptr<InputStream>> OpenPlanned(
      const std::string& path, const PlannedRead& read) override {
    auto input = std::make_unique<HdfsInput>(nodes_, InnerPath(path), read);
    RETURN_IF_ERROR(input->Connect());
    return input;
  }

  absl::StatusOr<std::unique_ptr<OutputStream>> Create(
      const std::string& path) override {
    std::string name = JoinPath(spool_directory_, "upload-XXXXXX");
    UniqueFd spool(mkostemp(name.data(), O_CLOEXEC));
    if (!spool.is_open()) return ErrnoError(name);
    unlink(name.c_str());
    return std::make_unique<HdfsOutput>(nodes_, InnerPath(path),
                                        std::move(spool));
  }

  // WebHDFS always makes missing parents, which this must not do. If the
  // parent's ID has changed, it was removed and made again meanwhile, so the
  // new directories are removed.
  absl::Status MakeDirectory(const std::string& path) override {
    const std::filesystem::path inner = InnerPath(path);
    ASSIGN_OR_RETURN(const FileStatus parent,
                     Describe(nodes_, inner.parent_path()));
    ASSIGN_OR_RETURN(const bool exists, Exists(path));
    if (exists) return absl::AlreadyExistsError(path + " already exists");
    RETURN_IF_ERROR(MakeDirectories(path));
    ASSIGN_OR_RETURN(const FileStatus parent_now,
                     Describe(nodes_, inner.parent_path()));
    if (parent_now.inode == parent.inode) return absl::OkStatus();
    for (std::filesystem::path made = inner;
         made != made.root_path() &&
         Describe(nodes_, made).value_or(parent).inode > parent.inode;
         made = made.parent_path()) {
      RemoveIfEmpty(nodes_.root() + made.string());
    }
    return absl::NotFoundError(path + ": its parent was removed");
  }

  absl::Status Rename(const std::string& from, const std::string& to) override {
    return Change(from, "RENAME&renameoptions=OVERWRITE&destination=" +
                            PercentEncode(InnerPath(to)));
  }

  absl::Status RenameWithoutReplacing(const std::string& from,
                                      const std::string& to) override {
    return Change(from, "RENAME&renameoptions=NONE&destination=" +
                            PercentEncode(InnerPath(to)));
  }

  absl::Status MakeDirectories(const std::string& path) override {
    return Change(path, "MKDIRS");
  }

  absl::Status RemoveTree(const std::string& path) override {
    return nodes_.Call("DELETE", InnerPath(path), "DELETE&recursive=true")
        .status();
  }

  void RemoveIfEmpty(const std::string& directory) override {
    nodes_.Call("DELETE", InnerPath(directory), "DELETE&recursive=false")
        .IgnoreError();
  }

  // The NameNode has journalled a change by the time that it answers.
  absl::Status Sync(const std::string& /*path*/) override {
    return absl::OkStatus();
  }

 private:
  // Falls back to the `older` operation, the only one that Hadoop 2 supports.
  absl::StatusOr<std::string> GetWithFallback(const std::string& path,
                                              const std::string& newer,
                                              const std::string& older) {
    absl::StatusOr<std::string> body =
        nodes_.Call("GET", InnerPath(path), newer);
    return absl::IsInvalidArgument(body.status())
               ? nodes_.Call("GET", InnerPath(path), older)
               : body;
  }

  absl::Status Change(const std::string& path, const std::string& operation) {
    ASSIGN_OR_RETURN(const std::string body,
                     nodes_.Call("PUT", InnerPath(path), operation));
    if (!IsHdfsRefusal(body)) return absl::OkStatus();
    RETURN_IF_ERROR(Stat(path).status());
    return absl::FailedPreconditionError(
        absl::StrCat(path, ": HDFS refuses ", operation));
  }

  NameNodes nodes_;
  const std::string spool_directory_;
};

}  // namespace

// The FileSystemFactory for hdfs:// and webhdfs://.
absl::StatusOr<std::unique_ptr<FileSystem>> MakeWebHdfs(
    const Path& path, FileSystemContext& context) {
  ASSIGN_OR_RETURN(const HdfsSettings settings, context.LoadHdfsSettings());
  ASSIGN_OR_RETURN(
      HdfsCluster cluster,
      FindHdfsCluster(settings, path.scheme(), std::string(path.authority())));
  return std::make_unique<WebHdfs>(std::move(cluster),
                                   context.spool_directory());
}

}  // namespace jobtracker
