#include "client/shipping.h"

#include <filesystem>
#include <sstream>
#include <utility>
#include <vector>

#include "base/secrets.h"
#include "base/status.h"
#include "base/text.h"
#include "google/protobuf/util/delimited_message_util.h"
#include "splitmeta/job_files.h"
#include "storage/file_system.h"

namespace jobtracker {
namespace {

namespace stdfs = std::filesystem;
using Entry = v1::ShippedEntry;

absl::Status CannotShip(const std::string& path) {
  return Invalid(path,
                 " is not a regular file or a directory, so it cannot be "
                 "shipped");
}

absl::StatusOr<Entry> DescribeEntry(const std::string& root,
                                    const stdfs::path& inner) {
  const std::string path = JoinPath(root, inner.string());
  std::error_code error;
  const stdfs::file_status status = stdfs::symlink_status(path, error);
  Entry entry;
  entry.set_path(inner.string());
  entry.set_mode(static_cast<int>(status.permissions() & stdfs::perms::all));
  if (stdfs::is_directory(status)) {
    entry.set_kind(Entry::KIND_DIRECTORY);
  } else if (stdfs::is_regular_file(status)) {
    entry.set_size(static_cast<int64_t>(stdfs::file_size(path, error)));
  } else if (stdfs::is_symlink(status)) {
    entry.set_kind(Entry::KIND_LINK);
    entry.set_link_target(stdfs::read_symlink(path, error).string());
    const stdfs::path target =
        (inner.parent_path() / entry.link_target()).lexically_normal();
    if (!error && *target.begin() == "..") {
      return Invalid(path, " is a link that leads out of ", root,
                     ", so it would lead nowhere on a worker; put a copy "
                     "there instead");
    }
  } else if (!error) {
    return CannotShip(path);
  }
  RETURN_IF_ERROR(absl::ErrnoToStatus(error.value(), path));
  return entry;
}

// Visits what lies in `inner`, by name, and each directory before its content.
absl::Status ForEachEntry(const std::string& root, const stdfs::path& inner,
                          absl::FunctionRef<absl::Status(const Entry&)> visit) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names,
                   LocalFileSystem().List(JoinPath(root, inner.string())));
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const Entry entry, DescribeEntry(root, inner / name));
    RETURN_IF_ERROR(visit(entry));
    if (entry.kind() == Entry::KIND_DIRECTORY) {
      RETURN_IF_ERROR(ForEachEntry(root, inner / name, visit));
    }
  }
  return absl::OkStatus();
}

std::string HeaderOf(const Entry& entry) {
  std::ostringstream bytes;
  google::protobuf::util::SerializeDelimitedToOstream(entry, &bytes);
  return std::move(bytes).str();
}

absl::Status PackEntry(const std::string& root, const Entry& entry,
                       PieceSink take) {
  RETURN_IF_ERROR(take(HeaderOf(entry)));
  if (entry.kind() != Entry::KIND_FILE) return absl::OkStatus();
  const std::string path = JoinPath(root, entry.path());
  ASSIGN_OR_RETURN(const auto file, LocalFileSystem().Open(path, 0));
  int64_t size = 0;
  RETURN_IF_ERROR(file->ForEachPiece([&](absl::string_view piece) {
    size += std::ssize(piece);
    return take(piece);
  }));
  if (size == entry.size()) return absl::OkStatus();
  return absl::AbortedError(path + " has changed while it was being shipped");
}

// "lib/" is lib, and "." has the name of the current directory.
std::string ShippedNameOf(const std::string& path) {
  return BaseName(LocalFileSystem().Qualify(path));
}

}  // namespace

absl::StatusOr<v1::ShippedFile> DescribeShippedFile(const std::string& path,
                                                    bool with_digest) {
  if (!Path(path).is_local()) {
    return Invalid(path, ": --file takes only files of this machine");
  }
  ASSIGN_OR_RETURN(const FileStatus status, LocalFileSystem().Stat(path));
  if (status.kind == FileStatus::Kind::kOther) return CannotShip(path);
  const std::string name = ShippedNameOf(path);
  if (ToValidUtf8(name) != name) {
    return Invalid(path, ": its name is not UTF-8");
  }
  RETURN_IF_ERROR(CheckShippedName(name));
  v1::ShippedFile file;
  file.set_name(name);
  file.set_is_directory(status.kind == FileStatus::Kind::kDirectory);
  if (file.is_directory()) {
    RETURN_IF_ERROR(MeasureShippedDirectory(path).status());
  }
  if (!with_digest) return file;
  Sha256Stream digest;
  RETURN_IF_ERROR(ReadShippedFile(path, [&digest](absl::string_view piece) {
    digest.Add(piece);
    return absl::OkStatus();
  }));
  file.set_digest(std::move(digest).Finish());
  return file;
}

absl::Status ReadShippedFile(const std::string& path, PieceSink take) {
  FileSystem& fs = LocalFileSystem();
  ASSIGN_OR_RETURN(const FileStatus status, fs.Stat(path));
  if (status.kind != FileStatus::Kind::kDirectory) {
    ASSIGN_OR_RETURN(const auto file, fs.Open(path, 0));
    return file->ForEachPiece(take);
  }
  const std::string root = fs.NativePath(path);
  return ForEachEntry(root, "", [&](const Entry& entry) {
    return PackEntry(root, entry, take);
  });
}

absl::StatusOr<int64_t> MeasureShippedDirectory(const std::string& path) {
  int64_t size = 0;
  int entries = 0;
  RETURN_IF_ERROR(ForEachEntry(
      LocalFileSystem().NativePath(path), "", [&](const Entry& entry) {
        size += std::ssize(HeaderOf(entry)) + entry.size();
        return ++entries <= kMaxShippedEntries
                   ? absl::OkStatus()
                   : Invalid(path, " is over the limit of ", kMaxShippedEntries,
                             " files in a shipped directory");
      }));
  return size;
}

}  // namespace jobtracker
