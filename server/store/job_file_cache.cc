#include "server/store/job_file_cache.h"

#include <utility>

#include "base/status.h"

namespace jobtracker {

void JobFileCache::AddJob(const JobId& job) {
  const MutexLock lock(mutex_);
  generations_[job] = ++last_generation_;
}

void JobFileCache::RemoveJob(const JobId& job) {
  const MutexLock lock(mutex_);
  const auto removed = generations_.extract(job);
  if (removed.empty()) return;
  const Generation generation = removed.mapped();
  auto next = chunks_.lower_bound({generation, "", 0});
  while (next != chunks_.end() && std::get<0>(next->first) == generation) {
    use_order_.erase(next->second.in_use_order);
    next = chunks_.erase(next);
  }
}

absl::StatusOr<FilePiece> JobFileCache::Read(Store& store, const JobId& job,
                                             absl::string_view name,
                                             int64_t offset, int64_t length) {
  const std::optional<Generation> generation = GenerationOf(job);
  const auto read_chunk = [&](int64_t index) -> absl::StatusOr<FileChunk> {
    if (!generation) return ReadJobFileChunk(store, job, name, index);
    const Key key(*generation, name, index);
    if (FileChunk cached = Find(key)) return cached;
    ASSIGN_OR_RETURN(FileChunk chunk,
                     ReadJobFileChunk(store, job, name, index));
    if (chunk != nullptr) Insert(key, chunk);
    return chunk;
  };
  return JoinJobFileChunks(job, name, offset, length, read_chunk);
}

std::optional<FilePiece> JobFileCache::ReadIfCached(const JobId& job,
                                                    absl::string_view name,
                                                    int64_t offset,
                                                    int64_t length) {
  const std::optional<Generation> generation = GenerationOf(job);
  if (!generation) return std::nullopt;
  const auto find_chunk = [&](int64_t index) {
    return Find(Key(*generation, name, index));
  };
  // Spares the usual miss the cost of wording an error.
  if (find_chunk(offset / kFileChunkBytes) == nullptr) return std::nullopt;
  absl::StatusOr<FilePiece> piece =
      JoinJobFileChunks(job, name, offset, length, find_chunk);
  if (!piece.ok()) return std::nullopt;
  return *std::move(piece);
}

std::optional<JobFileCache::Generation> JobFileCache::GenerationOf(
    const JobId& job) const {
  const MutexLock lock(mutex_);
  const auto found = generations_.find(job);
  if (found == generations_.end()) return std::nullopt;
  return found->second;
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
