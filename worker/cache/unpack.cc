#include "worker/cache/unpack.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/data_directory.h"
#include "base/files.h"
#include "base/status.h"
#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "google/protobuf/util/delimited_message_util.h"
#include "jobtracker/v1/job.pb.h"
#include "splitmeta/job_files.h"
#include "storage/path.h"

namespace jobtracker {
namespace {

using google::protobuf::io::FileInputStream;

absl::Status DamagedDirectory() {
  return absl::DataLossError("the shipped directory is damaged");
}

absl::Status UnpackFile(FileInputStream& packed, int64_t size,
                        const std::string& path) {
  ASSIGN_OR_RETURN(const UniqueFd file,
                   OpenFile(path, O_WRONLY | O_CREAT | O_EXCL));
  while (size > 0) {
    const void* data = nullptr;
    int available = 0;
    if (!packed.Next(&data, &available)) return DamagedDirectory();
    const int taken = static_cast<int>(std::min<int64_t>(available, size));
    RETURN_IF_ERROR(
        Annotate(path, WriteAll(file.get(), {static_cast<const char*>(data),
                                             static_cast<size_t>(taken)})));
    packed.BackUp(available - taken);
    size -= taken;
  }
  return absl::OkStatus();
}

absl::Status UnpackEntry(FileInputStream& packed, const v1::ShippedEntry& entry,
                         const std::string& path) {
  mode_t mode = entry.mode() & ACCESSPERMS;
  switch (entry.kind()) {
    case v1::ShippedEntry::KIND_LINK:
      return symlink(entry.link_target().c_str(), path.c_str()) == 0
                 ? absl::OkStatus()
                 : ErrnoError(path);
    case v1::ShippedEntry::KIND_DIRECTORY:
      if (mkdir(path.c_str(), S_IRWXU) != 0) return ErrnoError(path);
      mode |= S_IRWXU;  // Its content is yet to come.
      break;
    case v1::ShippedEntry::KIND_FILE:
      RETURN_IF_ERROR(UnpackFile(packed, entry.size(), path));
      break;
    default:
      return DamagedDirectory();
  }
  return chmod(path.c_str(), mode) == 0 ? absl::OkStatus() : ErrnoError(path);
}

}  // namespace

absl::Status UnpackDirectory(const std::string& packed,
                             const std::string& directory) {
  ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(packed, O_RDONLY));
  FileInputStream stream(file.get(), /*block_size=*/256 << 10);
  RETURN_IF_ERROR(MakeDirectories(directory));
  // An entry must lie directly in one of these, and so never behind a link.
  std::set<std::string> directories = {directory};
  for (int entries = 0; entries <= kMaxShippedEntries; ++entries) {
    v1::ShippedEntry entry;
    bool is_at_end = false;
    if (!google::protobuf::util::ParseDelimitedFromZeroCopyStream(
            &entry, &stream, &is_at_end)) {
      return is_at_end && stream.GetErrno() == 0 ? absl::OkStatus()
                                                 : DamagedDirectory();
    }
    const std::string path = JoinPath(directory, entry.path());
    if (!IsCleanPath("/" + entry.path()) ||
        !directories.contains(ParentOf(path))) {
      return DamagedDirectory();
    }
    RETURN_IF_ERROR(UnpackEntry(stream, entry, path));
    if (entry.kind() == v1::ShippedEntry::KIND_DIRECTORY) {
      directories.insert(path);
    }
  }
  return DamagedDirectory();
}

}  // namespace jobtracker
