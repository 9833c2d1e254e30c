#include "worker/cache/shipped_files.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status.h"
#include "splitmeta/job_files.h"
#include "storage/file_system.h"
#include "worker/cache/unpack.h"

namespace jobtracker {

ShippedFiles::ShippedFiles(const std::string& job_file,
                           const std::string& job_directory)
    : uri_prefix_(absl::StrCat(job_file.substr(0, job_file.rfind('/') + 1),
                               kShippedFilePrefix)),
      directory_(JoinPath(job_directory, kShippedFilePrefix)),
      partial_path_(JoinPath(job_directory, "download")) {}

absl::Status ShippedFiles::Download(const v1::JobSpec& spec,
                                    JobFileSource& source) {
  return download_mutex_.RunLocked(source, [&]() -> absl::Status {
    for (const v1::ShippedFile& file : spec.files()) {
      RETURN_IF_ERROR(CheckShippedName(file.name()));
      RETURN_IF_ERROR(DownloadIfMissing(file, source));
    }
    return absl::OkStatus();
  });
}

absl::Status ShippedFiles::Link(const v1::JobSpec& spec, JobFileSource& source,
                                const std::string& into) {
  RETURN_IF_ERROR(Download(spec, source));
  for (const v1::ShippedFile& file : spec.files()) {
    const std::string link = JoinPath(into, file.name());
    if (symlink(PathOf(file.name()).c_str(), link.c_str()) != 0) {
      return ErrnoError(link);
    }
  }
  return absl::OkStatus();
}

std::string ShippedFiles::PathOf(absl::string_view name) const {
  return absl::StrCat(directory_, name);  // The directory ends in a slash.
}

absl::Status ShippedFiles::DownloadIfMissing(const v1::ShippedFile& shipped,
                                             JobFileSource& source) {
  const std::string& name = shipped.name();
  const std::string path = PathOf(name);
  if (faccessat(AT_FDCWD, path.c_str(), F_OK, AT_EACCESS) == 0) {
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(MakeDirectories(directory_));
  RETURN_IF_ERROR(RemoveTree(partial_path_));
  const absl::Cleanup remove = [this] { unlink(partial_path_.c_str()); };
  ASSIGN_OR_RETURN(const UniqueFd file,
                   OpenFile(partial_path_, O_WRONLY | O_CREAT | O_EXCL, 0555));
  RETURN_IF_ERROR(
      source.ReadAll(uri_prefix_ + name, [&](absl::string_view piece) {
        return Annotate(path, WriteAll(file.get(), piece));
      }));
  if (!shipped.is_directory()) {
    return LocalFileSystem().Rename(partial_path_, path);
  }
  const std::string unpacked = partial_path_ + ".unpacked";
  RETURN_IF_ERROR(RemoveTree(unpacked));
  RETURN_IF_ERROR(Annotate(name, UnpackDirectory(partial_path_, unpacked)));
  return LocalFileSystem().Rename(unpacked, path);
}

}  // namespace jobtracker
