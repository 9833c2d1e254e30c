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
#include "base/secrets.h"
#include "base/status.h"
#include "storage/glob.h"
#include "storage/hdfs/hdfs_session.h"
#include "storage/hdfs/webhdfs_responses.h"
#include "storage/schemes.h"

namespace jobtracker {
namespace {

// The path as WebHDFS takes it, with no scheme or authority.
std::string InnerPath(absl::string_view path) {
  return Path(path).NormalizedPath();
}

absl::StatusOr<FileStatus> Describe(HdfsSession& session,
                                    const std::string& inner) {
  ASSIGN_OR_RETURN(const std::string body,
                   session.Call("GET", inner, "GETFILESTATUS"));
  return Annotate(session.root() + inner, DecodeHdfsStatus(body));
}

// Resumes at its current offset if a transfer fails.
class HdfsInput final : public InputStream {
 public:
  HdfsInput(HdfsSession& session, std::string path, const PlannedRead& read)
      : session_(session),
        path_(std::move(path)),
        planned_(read.identity),
        offset_(read.offset) {
    if (read.stops_at_expected_end) end_ = read.expected_end;
  }

  absl::Status Connect() {
    call_.reset();
    absl::StatusOr<std::unique_ptr<HttpCall>> call =
        session_.Download(path_, offset_, end_);
    if (call.ok()) call_ = std::move(*call);
    // To HDFS, reading at the very end is an error.
    const bool may_be_at_end = absl::IsFailedPrecondition(call.status());
    if (!may_be_at_end && !(call.ok() && planned_)) return call.status();
    // After the download has begun, so that it is of this file or an older one.
    ASSIGN_OR_RETURN(const FileStatus file, Describe(session_, path_));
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
    return NotAsPlannedError(session_.root() + path_, "ends too soon");
  }

 private:
  // HDFS cannot rewrite a file, but for truncating it and appending to it.
  absl::Status CheckIsAsPlanned(const FileStatus& file) const {
    if (!planned_) return absl::OkStatus();
    const std::string path = session_.root() + path_;
    if (file.inode != planned_->inode) {
      return NotAsPlannedError(path, "has been replaced");
    }
    return file.length < planned_->length
               ? NotAsPlannedError(path, "has been truncated")
               : absl::OkStatus();
  }

  HdfsSession& session_;
  const std::string path_;
  const std::optional<FileIdentity> planned_;
  int64_t offset_;
  std::optional<int64_t> end_;
  std::unique_ptr<HttpCall> call_;
};

// Writes to a local spool file and uploads that on Close, so that a failed
// transfer can be repeated.
class HdfsOutput final : public OutputStream {
 public:
  HdfsOutput(HdfsSession& session, std::string path, UniqueFd spool)
      : session_(session), path_(std::move(path)), spool_(std::move(spool)) {}

  absl::Status Write(absl::string_view bytes) override {
    size_ += std::ssize(bytes);
    return Annotate("the local copy of " + path_,
                    jobtracker::WriteAll(spool_.get(), bytes));
  }
  absl::Status Close() override {
    return session_.Upload(path_, spool_.get(), size_);
  }

 private:
  HdfsSession& session_;
  const std::string path_;
  const UniqueFd spool_;
  int64_t size_ = 0;
};

class WebHdfs final : public FileSystem {
 public:
  WebHdfs(HdfsCluster cluster, std::optional<std::string> job_token,
          std::string spool_directory)
      : session_(std::move(cluster), std::move(job_token)),
        spool_directory_(std::move(spool_directory)) {}

  std::string Qualify(const std::string& path) override {
    return session_.root() + InnerPath(path);
  }
  std::string NativePath(const std::string& path) override {
    return Qualify(path);
  }

  absl::StatusOr<FileStatus> Stat(const std::string& path) override {
    return Describe(session_, InnerPath(path));
  }

  absl::StatusOr<std::vector<std::string>> List(
      const std::string& path) override {
    ASSIGN_OR_RETURN(std::vector<DirectoryEntry> entries, ListEntries(path));
    std::vector<std::string> names;
    names.reserve(entries.size());
    for (DirectoryEntry& entry : entries)
      names.push_back(std::move(entry.name));
    return names;
  }

  absl::StatusOr<std::vector<DirectoryEntry>> ListEntries(
      const std::string& path) override {
    std::vector<DirectoryEntry> entries;
    for (bool has_more = true; has_more;) {
      const std::string last = entries.empty() ? "" : entries.back().name;
      const std::string after =
          last.empty() ? "" : "&startAfter=" + PercentEncode(last);
      ASSIGN_OR_RETURN(
          const std::string body,
          GetWithFallback(path, "LISTSTATUS_BATCH" + after, "LISTSTATUS"));
      ASSIGN_OR_RETURN(const HdfsListing page,
                       Annotate(path, DecodeHdfsListing(body)));
      if (std::ranges::count(page.entries, last, &DirectoryEntry::name) > 0) {
        return absl::FailedPreconditionError(
            absl::StrCat(path, ": its listing starts over after ", last));
      }
      entries.insert(entries.end(), page.entries.begin(), page.entries.end());
      has_more = page.has_more && !page.entries.empty();
    }
    std::ranges::sort(entries, {}, &DirectoryEntry::name);
    return entries;
  }

  absl::StatusOr<std::vector<std::string>> Glob(
      const std::string& pattern) override {
    return GlobByListing(*this, session_.root(), InnerPath(pattern));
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
    auto input = std::make_unique<HdfsInput>(session_, InnerPath(path), read);
    RETURN_IF_ERROR(input->Connect());
    return input;
  }

  // HttpFS ignores the options of RENAME and CREATE that keep two jobs, or two
  // attempts, out of one output. It gives itself away when asked to rename what
  // does not exist: it answers "false", and a NameNode with an exception.
  absl::Status CheckOutputIsAllowed(const std::string& path) override {
    const std::string missing =
        absl::StrCat(InnerPath(path), "/_", RandomUuid());
    const absl::StatusOr<std::string> body =
        session_.Call("PUT", missing,
                      absl::StrCat("RENAME&renameoptions=NONE&destination=",
                                   PercentEncode(missing), "-renamed"));
    if (absl::IsUnavailable(body.status())) return body.status();
    if (!body.ok() || !IsHdfsRefusal(*body)) return absl::OkStatus();
    return absl::UnimplementedError(
        path +
        ": writing through HttpFS is not supported, since its renames cannot "
        "keep two writers apart; name the NameNode or a Router instead");
  }

  std::string TokenIssuerName() override {
    return session_.needs_kerberos() ? session_.root() : "";
  }

  absl::StatusOr<std::unique_ptr<OutputStream>> Create(
      const std::string& path) override {
    ASSIGN_OR_RETURN(UniqueFd spool, MakeUnnamedFile(spool_directory_));
    return std::make_unique<HdfsOutput>(session_, InnerPath(path),
                                        std::move(spool));
  }

  // WebHDFS always makes missing parents, which this must not do. If the
  // parent's ID has changed, it was removed and made again meanwhile, so the
  // new directories are removed.
  absl::Status MakeDirectory(const std::string& path) override {
    const std::filesystem::path inner = InnerPath(path);
    ASSIGN_OR_RETURN(const FileStatus parent,
                     Describe(session_, inner.parent_path()));
    ASSIGN_OR_RETURN(const bool exists, Exists(path));
    if (exists) return absl::AlreadyExistsError(path + " already exists");
    RETURN_IF_ERROR(MakeDirectories(path));
    ASSIGN_OR_RETURN(const FileStatus parent_now,
                     Describe(session_, inner.parent_path()));
    if (parent_now.inode == parent.inode) return absl::OkStatus();
    for (std::filesystem::path made = inner;
         made != made.root_path() &&
         Describe(session_, made).value_or(parent).inode > parent.inode;
         made = made.parent_path()) {
      RemoveIfEmpty(session_.root() + made.string());
    }
    return absl::NotFoundError(path + ": its parent was removed");
  }

  absl::Status Rename(const std::string& from, const std::string& to) override {
    return RenameWith("OVERWRITE", from, to);
  }

  absl::Status RenameWithoutReplacing(const std::string& from,
                                      const std::string& to) override {
    return RenameWith("NONE", from, to);
  }

  absl::Status MakeDirectories(const std::string& path) override {
    return CheckChange(path, "make", session_.MakeDirectories(InnerPath(path)));
  }

  absl::Status RemoveTree(const std::string& path) override {
    return session_.Call("DELETE", InnerPath(path), "DELETE&recursive=true")
        .status();
  }

  void RemoveIfEmpty(const std::string& directory) override {
    session_.Call("DELETE", InnerPath(directory), "DELETE&recursive=false")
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
        session_.Call("GET", InnerPath(path), newer);
    return absl::IsInvalidArgument(body.status())
               ? session_.Call("GET", InnerPath(path), older)
               : body;
  }

  absl::Status RenameWith(absl::string_view option, const std::string& from,
                          const std::string& to) {
    return CheckChange(
        from, "rename",
        session_.Call(
            "PUT", InnerPath(from),
            absl::StrCat("RENAME&renameoptions=", option,
                         "&destination=", PercentEncode(InnerPath(to)))));
  }

  absl::Status CheckChange(const std::string& path, absl::string_view verb,
                           const absl::StatusOr<std::string>& body) {
    if (!body.ok() || !IsHdfsRefusal(*body)) return body.status();
    RETURN_IF_ERROR(Stat(path).status());
    return absl::FailedPreconditionError(
        absl::StrCat(path, ": HDFS refuses to ", verb, " it"));
  }

  HdfsSession session_;
  const std::string spool_directory_;
};

}  // namespace

// The FileSystemFactory for hdfs://, webhdfs:// and swebhdfs://.
absl::StatusOr<std::unique_ptr<FileSystem>> MakeWebHdfs(
    const Path& path, FileSystemContext& context) {
  ASSIGN_OR_RETURN(const HdfsSettings settings, context.LoadHdfsSettings());
  ASSIGN_OR_RETURN(
      HdfsCluster cluster,
      FindHdfsCluster(settings, path.scheme(), std::string(path.authority())));
  std::optional<std::string> job_token;
  if (std::optional<HdfsTokens> tokens = context.job_tokens()) {
    job_token = (*tokens)[cluster.root];
  }
  return std::make_unique<WebHdfs>(std::move(cluster), std::move(job_token),
                                   context.spool_directory());
}

}  // namespace jobtracker
