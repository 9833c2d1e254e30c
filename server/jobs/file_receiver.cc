#include "server/jobs/file_receiver.h"

#include <algorithm>
#include <utility>

#include "base/huge_pages.h"
#include "base/status.h"
#include "base/text.h"
#include "server/store/space/job_sizes.h"
#include "splitmeta/input_split.h"

namespace jobtracker {
namespace {

absl::Status CheckFileSizes(int64_t meta_info_bytes, int64_t other_bytes,
                            const Limits& limits) {
  if (meta_info_bytes < 0 || other_bytes < 0) {
    return Invalid("the size of a job's files cannot be negative");
  }
  if (meta_info_bytes > limits.max_split_metainfo_size) {
    return OverLimit("job.splitmetainfo is", "max_split_metainfo_size",
                     FormatSize(limits.max_split_metainfo_size));
  }
  if (other_bytes > limits.max_job_files_size) {
    return OverLimit("job.split and the shipped files are",
                     "max_job_files_size",
                     FormatSize(limits.max_job_files_size));
  }
  return absl::OkStatus();
}

}  // namespace

FileReceiver::FileReceiver(TrackerLoop& loop, const Limits& limits,
                           const JobId& id, const v1::JobSpec& spec)
    : loop_(loop),
      limits_(limits),
      id_(id),
      user_(spec.user()),
      other_rows_bytes_(static_cast<int64_t>(spec.ByteSizeLong())),
      writer_(loop.store(), id) {
  writer_.MarkAsUpload();
}

FileReceiver::FileReceiver(TrackerLoop& loop, const Limits& limits,
                           const JobId& id, const v1::JobSpec& spec,
                           FileRevisions files)
    : loop_(loop),
      limits_(limits),
      id_(id),
      user_(spec.user()),
      other_rows_bytes_(static_cast<int64_t>(spec.ByteSizeLong()) +
                        loop.store().ledger().Find(id).stored()),
      // A restored backup does not know which numbers were used after it, and
      // workers may still keep files under those. Its epoch leaps past them.
      revision_(std::max(files.latest() + 1, loop.epoch())),
      files_(std::move(files)),
      writer_(loop.store(), id) {
  Revise(kJobFileName);
}

absl::Status FileReceiver::Admit(int64_t meta_info_bytes, int64_t other_bytes,
                                 bool is_whole_size) {
  RETURN_IF_ERROR(CheckFileSizes(meta_info_bytes, other_bytes, limits_));
  if (is_whole_size) announced_meta_info_bytes_ = meta_info_bytes;
  return loop_.space().Reserve(
      {.job = id_,
       .user = user_,
       .size = other_rows_bytes_ + meta_info_bytes + other_bytes,
       .is_whole_size = is_whole_size});
}

absl::StatusOr<std::string> FileReceiver::Receive(const Upload& upload,
                                                  std::set<std::string> names) {
  std::string name;
  std::string stored_name;
  std::string meta_info;
  ReserveInHugePages(meta_info, announced_meta_info_bytes_);
  int64_t other_bytes = 0;
  Upload::Part part;
  while (true) {
    ASSIGN_OR_RETURN(const bool more, upload.read(part));
    if (!more || part.file_name != name || name.empty()) {
      if (!name.empty()) writer_.EndFile(stored_name);
      if (!more) break;
      name = part.file_name;
      if (names.erase(name) == 0) {
        return Invalid("the file '", name, "' is not the job's, or came twice");
      }
      stored_name = Revise(name);
    }
    if (name == kMetaInfoFileName) {
      meta_info += part.data;
    } else {
      other_bytes += std::ssize(part.data);
    }
    // The caller may send more than it announced.
    RETURN_IF_ERROR(
        Admit(std::ssize(meta_info), other_bytes, /*is_whole_size=*/false));
    RETURN_IF_ERROR(writer_.Append(stored_name, part.data));
  }
  if (!names.empty()) return Invalid(*names.begin(), " is missing");
  return meta_info;
}

absl::Status FileReceiver::Finish(const v1::JobSpec& spec, int64_t tasks) {
  const std::string stored_name = files_.StoredName(kJobFileName);
  RETURN_IF_ERROR(writer_.Append(stored_name, spec.SerializeAsString()));
  writer_.EndFile(stored_name);
  RETURN_IF_ERROR(writer_.Flush());
  const int64_t size =
      loop_.store().ledger().Find(id_).stored() + tasks * kBytesReservedPerTask;
  return loop_.space().Reserve(
      {.job = id_, .user = user_, .size = size, .is_whole_size = true});
}

std::string FileReceiver::Revise(absl::string_view name) {
  if (revision_ > 0) files_.by_name[std::string(name)] = revision_;
  return files_.StoredName(name);
}

}  // namespace jobtracker
