#include "worker/shuffle/map_output_store.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>

#include "base/secrets.h"
#include "base/status.h"
#include "storage/disk/disk_file.h"
#include "storage/file_system.h"
#include "worker/shuffle/segment.h"

namespace jobtracker {
namespace {

constexpr size_t kLargestIndex = 32 << 20;
// Of the indexes that are kept in memory. Others are read each time.
constexpr size_t kMostIndexBytes = 32 << 20;

// Follows no link that a task could have made. One into /proc/self/fd would
// lead to whatever the worker has open for other jobs.
absl::StatusOr<std::unique_ptr<InputStream>> OpenMapOutput(
    const std::string& directory, absl::string_view name, int64_t offset) {
  const std::string path = JoinPath(directory, name);
  ASSIGN_OR_RETURN(const UniqueFd parent,
                   OpenFile(directory, O_PATH | O_DIRECTORY | O_NOFOLLOW));
  UniqueFd file(openat(parent.get(), std::string(name).c_str(),
                       kReadFlags | O_NOFOLLOW | O_CLOEXEC));
  if (!file.is_open()) return ErrnoError(path);
  return ReadOpenFile(std::move(file), path, {offset}, Copies::kRefused);
}

}  // namespace

MapOutputStore::MapOutputStore(std::string directory,
                               std::function<absl::Status()> check_room)
    : directory_(std::move(directory)),
      check_room_(std::move(check_room)),
      remover_([this] {
        while (const auto jobs = trash_.Take()) {
          for (const Job& job : *jobs) {
            job.owner.RemoveDirectory(job.directory).IgnoreError();
          }
        }
      }) {}

MapOutputStore::~MapOutputStore() {
  DropAll();
  trash_.Close();
  remover_.join();
}

absl::Status MapOutputStore::Add(const AttemptId& map, const std::string& key,
                                 const std::string& scratch,
                                 const JobOwner& owner) {
  RETURN_IF_ERROR(check_room_());
  const std::string digest = Sha256(key);
  const MutexLock lock(mutex_);
  Job& job = jobs_[map.task.job];
  if (job.key_digest != digest) {
    if (!job.directory.empty()) Discard(job);
    job = {digest, JoinPath(directory_, RandomUuid()), owner};
    indexes_.try_emplace(job.directory);
  }
  RETURN_IF_ERROR(owner.MakeDirectory(job.directory));
  RETURN_IF_ERROR(MakeDirectories(job.directory));
  return LocalFileSystem().Rename(JoinPath(scratch, kMapOutputDirectory),
                                  JoinPath(job.directory, ToString(map)));
}

void MapOutputStore::Drop(const JobId& job) {
  const MutexLock lock(mutex_);
  if (auto dropped = jobs_.extract(job)) Discard(std::move(dropped.mapped()));
}

void MapOutputStore::DropAll() {
  for (const JobId& job : jobs()) Drop(job);
}

std::map<JobId, std::string> MapOutputStore::directories() {
  const MutexLock lock(mutex_);
  std::map<JobId, std::string> paths;
  for (const auto& [id, job] : jobs_) paths[id] = job.directory;
  return paths;
}

std::vector<JobId> MapOutputStore::jobs() {
  const MutexLock lock(mutex_);
  std::vector<JobId> ids;
  ids.reserve(jobs_.size());
  for (const auto& [id, job] : jobs_) ids.push_back(id);
  return ids;
}

bool MapOutputStore::IsKey(absl::string_view key) {
  const std::string digest = Sha256(key);
  const MutexLock lock(mutex_);
  return std::ranges::any_of(jobs_, [&digest](const auto& job) {
    return job.second.key_digest == digest;
  });
}

absl::StatusOr<v1::ReadMapOutputResponse> MapOutputStore::Read(
    const v1::ReadMapOutputRequest& request, absl::string_view key) {
  constexpr int64_t kPieceBytes = 1 << 20;
  ASSIGN_OR_RETURN(const OpenSegment open, Open(request, key));
  v1::ReadMapOutputResponse response;
  response.set_size(open.segment.size);
  response.set_raw_size(open.segment.raw_size);
  std::string& data = *response.mutable_data();
  data.resize(std::min(kPieceBytes, open.segment.size - request.offset()));
  ASSIGN_OR_RETURN(const size_t count,
                   open.bytes->Read(data.data(), data.size()));
  data.resize(count);
  return response;
}

absl::StatusOr<Segment> MapOutputStore::CheckInPlace(
    const v1::ReadMapOutputRequest& request, absl::string_view key,
    const KeepAlive& keep_alive) {
  ASSIGN_OR_RETURN(const OpenSegment open, Open(request, key));
  SegmentCheck check(open.segment.size);
  std::array<char, 128 << 10> buffer;
  for (auto left = static_cast<size_t>(open.segment.size); left > 0;) {
    RETURN_IF_ERROR(keep_alive());
    ASSIGN_OR_RETURN(
        const size_t count,
        open.bytes->Read(buffer.data(), std::min(left, buffer.size())));
    if (count == 0) break;
    check.Take({buffer.data(), count});
    left -= count;
  }
  RETURN_IF_ERROR(check.Finish());
  return open.segment;
}

void MapOutputStore::Discard(Job job) {
  index_bytes_ -= indexes_.extract(job.directory).mapped().bytes;
  trash_.Push(std::move(job));
}

absl::StatusOr<MapOutputStore::OpenSegment> MapOutputStore::Open(
    const v1::ReadMapOutputRequest& request, absl::string_view key) {
  const std::optional<AttemptId> map = ParseAttemptId(request.attempt_id());
  Job job;
  if (const MutexLock lock(mutex_); map && jobs_.contains(map->task.job)) {
    job = jobs_[map->task.job];
  }
  if (job.key_digest != Sha256(key)) {
    return absl::NotFoundError(
        "the worker has no output of that job for this key");
  }

  const JobOwner::Acting as_owner(job.owner);
  const std::string directory = JoinPath(job.directory, ToString(*map));
  OpenSegment open;
  ASSIGN_OR_RETURN(open.segment, LookUp(job, *map, request.partition()));
  if (request.offset() < 0 || request.offset() > open.segment.size) {
    return Invalid("the offset is outside the partition");
  }
  open.segment.path = JoinPath(directory, kMapOutputFile);
  ASSIGN_OR_RETURN(open.bytes,
                   OpenMapOutput(directory, kMapOutputFile,
                                 open.segment.offset + request.offset()));
  return open;
}

absl::StatusOr<Segment> MapOutputStore::LookUp(const Job& job,
                                               const AttemptId& map,
                                               int32_t partition) {
  constexpr size_t kBytesOfEntry = 100;
  if (const MutexLock lock(mutex_); indexes_.contains(job.directory)) {
    const auto& kept = indexes_[job.directory].of_map;
    if (const auto found = kept.find(map); found != kept.end()) {
      return FindInIndex(found->second, partition);
    }
  }
  ASSIGN_OR_RETURN(const auto file,
                   OpenMapOutput(JoinPath(job.directory, ToString(map)),
                                 kMapOutputIndex, 0));
  ASSIGN_OR_RETURN(const std::string index, file->ReadRest(kLargestIndex));
  RETURN_IF_ERROR(CheckIndex(index));
  const size_t bytes = index.size() + kBytesOfEntry;
  const MutexLock lock(mutex_);
  // The job may have been dropped meanwhile.
  if (const auto kept = indexes_.find(job.directory);
      kept != indexes_.end() && index_bytes_ + bytes <= kMostIndexBytes &&
      kept->second.of_map.try_emplace(map, index).second) {
    kept->second.bytes += bytes;
    index_bytes_ += bytes;
  }
  return FindInIndex(index, partition);
}

}  // namespace jobtracker
