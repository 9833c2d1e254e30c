#include "server/store/job_file_cache.h"

#include <utility>

#include "absl/strings/strip.h"
#include "base/status.h"

namespace jobtracker {

void JobFileCache::AddJob(const JobId& job, FileRevisions files) {
  const MutexLock lock(mutex_);
  jobs_[job] =
      std::make_shared<const Job>(Job{++last_generation_, std::move(files)});
}

void JobFileCache::RemoveJob(const JobId& job) {
  const MutexLock lock(mutex_);
  const auto removed = jobs_.extract(job);
  if (removed.empty()) return;
  const Generation generation = removed.mapped()->generation;
  auto next = chunks_.lower_bound({generation, "", 0});
  while (next != chunks_.end() && std::get<0>(next->first) == generation) {
    use_order_.erase(next->second.in_use_order);
    next = chunks_.erase(next);
  }
}

absl::StatusOr<FilePiece> JobFileCache::Read(Store& store, const JobId& job,
                                             absl::string_view name,
                                             int64_t offset, int64_t length) {
  const std::shared_ptr<const Job> known = FindJob(job);
  const int32_t revision = known == nullptr ? 0 : known->files.latest();
  if (revision > 0 &&
      !absl::ConsumePrefix(&name, absl::StrCat(revision, "/"))) {
    return absl::NotFoundError(
        absl::StrCat(ToString(job), "/", name, " has been replaced"));
  }
  const std::string stored =
      revision > 0 ? known->files.StoredName(name) : std::string(name);
  const auto read_chunk = [&](int64_t index) -> absl::StatusOr<FileChunk> {
    if (known == nullptr) return ReadJobFileChunk(store, job, stored, index);
    const Key key(known->generation, stored, index);
    if (FileChunk cached = Find(key)) return cached;
    ASSIGN_OR_RETURN(FileChunk chunk,
                     ReadJobFileChunk(store, job, stored, index));
    if (chunk != nullptr) Insert(key, chunk);
    return chunk;
  };
  return JoinJobFileChunks(job, name, offset, length, read_chunk);
}

std::optional<FilePiece> JobFileCache::ReadIfCached(const JobId& job,
                                                    absl::string_view name,
                                                    int64_t offset,
                                                    int64_t length) {
  const std::shared_ptr<const Job> known = FindJob(job);
  if (known == nullptr) return std::nullopt;
  const auto find_chunk = [&](int64_t index) {
    return Find(Key(known->generation, known->files.StoredName(name), index));
  };
  // Spares the usual miss the cost of wording an error.
  if (find_chunk(offset / kFileChunkBytes) == nullptr) return std::nullopt;
  absl::StatusOr<FilePiece> piece =
      JoinJobFileChunks(job, name, offset, length, find_chunk);
  if (!piece.ok()) return std::nullopt;
  return *std::move(piece);
}

std::shared_ptr<const JobFileCache::Job> JobFileCache::FindJob(
    const JobId& job) const {
  const MutexLock lock(mutex_);
  const auto found = jobs_.find(job);
  return found == jobs_.end() ? nullptr : found->second;
}

FileChunk JobFileCache::Find(const Key& key) {
  const MutexLock lock(mutex_);
  const auto found = chunks_.find(key);
  if (found == chunks_.end()) return nullptr;
  use_order_.splice(use_order_.end(), use_order_, found->second.in_use_order);
  return found->second.chunk;
}

void JobFileCache::Insert(const Key& key, FileChunk chunk) {
  const MutexLock lock(mutex_);
  if (chunks_.contains(key)) return;
  chunks_[key] = {std::move(chunk), use_order_.insert(use_order_.end(), key)};
  if (chunks_.size() > kMaxChunks) {
    chunks_.erase(use_order_.front());
    use_order_.pop_front();
  }
}

}  // namespace jobtracker
