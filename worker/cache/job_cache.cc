#include "worker/cache/job_cache.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "base/files.h"
#include "base/status.h"
#include "catalog/table_format.h"
#include "client/hadoop_conf.h"
#include "splitmeta/job_files.h"
#include "storage/file_system.h"

namespace jobtracker {
namespace {

constexpr size_t kMaxIdleJobs = 16;
constexpr Duration kMaxIdleTime = std::chrono::minutes(1);
// Pieces are asked for at multiples of this, so that neighbours share them.
constexpr int64_t kPieceAlignment = 64 << 10;
constexpr size_t kMaxSplitPieces = 256;
constexpr size_t kMaxSplitBytes = 64 << 20;

absl::Status FetchWhole(
    const std::string& file, JobFileSource& source,
    absl::FunctionRef<absl::Status(const std::string&)> take) {
  for (int64_t offset = 0;;) {
    ASSIGN_OR_RETURN(const v1::ReadJobFileResponse piece,
                     source.Fetch(file, offset));
    RETURN_IF_ERROR(take(piece.data()));
    if (piece.end_of_file()) return absl::OkStatus();
    offset += std::ssize(piece.data());
  }
}

}  // namespace

absl::Status Turnstile::Pass(JobFileSource& attempt,
                             absl::FunctionRef<absl::Status()> work) {
  constexpr Duration kMoment = std::chrono::milliseconds(100);
  if (!TryEnter(Duration::zero()))
    RETURN_IF_ERROR(attempt.Await([&] { return TryEnter(kMoment); }));
  const absl::Cleanup leave = [this] {
    const MutexLock lock(mutex_);
    is_taken_ = false;
    left_.notify_one();
  };
  return work();
}

bool Turnstile::TryEnter(Duration patience) {
  const MutexLock lock(mutex_);
  if (is_taken_) left_.wait_for(mutex_, patience);
  return !std::exchange(is_taken_, true);
}

CachedJob::~CachedJob() { RemoveTree(directory_).IgnoreError(); }

absl::StatusOr<const v1::JobSpec*> CachedJob::Spec(JobFileSource& source) {
  RETURN_IF_ERROR(spec_turnstile_.Pass(
      source, [&] { return spec_ ? absl::OkStatus() : FetchSpec(source); }));
  return &*spec_;
}

absl::Status CachedJob::FetchSpec(JobFileSource& source) {
  std::string bytes;
  RETURN_IF_ERROR(
      FetchWhole(job_file_, source, [&bytes](const std::string& data) {
        bytes += data;
        return absl::OkStatus();
      }));
  v1::JobSpec spec;
  if (!spec.ParseFromString(bytes)) return Invalid(job_file_, " is damaged");
  file_systems_.emplace(
      [this]() -> absl::StatusOr<HdfsSettings> {
        ASSIGN_OR_RETURN(HdfsSettings settings, ReadHadoopConf({}));
        for (const auto& [key, value] : spec_->hdfs_settings())
          settings[key] = value;
        return settings;
      },
      std::filesystem::path(directory_).parent_path());
  spec_ = std::move(spec);
  return absl::OkStatus();
}

absl::Status CachedJob::LinkShippedFiles(const std::string& into,
                                         JobFileSource& source) {
  RETURN_IF_ERROR(files_turnstile_.Pass(
      source, [&] { return DownloadShippedFiles(source); }));
  for (const v1::ShippedFile& file : spec_->files()) {
    const std::string link = JoinPath(into, file.name());
    if (symlink(PathOf(absl::StrCat(kShippedFilePrefix, file.name())).c_str(),
                link.c_str()) != 0) {
      return ErrnoError(link);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<InputSplit> CachedJob::Split(const v1::TaskSplitIndex& index,
                                            JobFileSource& source) {
  if (index.start_offset() < 0)
    return Invalid("the split's offset is negative");
  absl::StatusOr<InputSplit> split;
  RETURN_IF_ERROR(split_turnstile_.Pass(source, [&] {
    split = FetchSplit(index, source);
    return absl::OkStatus();
  }));
  return split;
}

absl::StatusOr<InputSplit> CachedJob::FetchSplit(
    const v1::TaskSplitIndex& index, JobFileSource& source) {
  const int64_t skipped = index.start_offset() % kPieceAlignment;
  const int64_t first = index.start_offset() - skipped;
  // A record does not say how long it is. Most end within their first piece.
  std::string joined;
  while (true) {
    const int64_t offset = first + std::ssize(joined);
    if (!split_pieces_.contains(offset)) {
      if (split_pieces_.size() == kMaxSplitPieces) split_pieces_.clear();
      ASSIGN_OR_RETURN(auto fetched,
                       source.Fetch(index.split_location(), offset));
      split_pieces_[offset] = std::move(fetched);
    }
    const v1::ReadJobFileResponse& piece = split_pieces_[offset];
    const bool is_first = joined.empty();
    if (!is_first) joined += piece.data();
    absl::StatusOr<InputSplit> split = DecodeInputSplit(absl::ClippedSubstr(
        is_first ? piece.data() : joined, static_cast<size_t>(skipped)));
    if (!absl::IsOutOfRange(split.status()) || piece.end_of_file() ||
        joined.size() > kMaxSplitBytes) {
      return Annotate(kSplitFileName, std::move(split));
    }
    if (is_first) joined = piece.data();
  }
}

absl::StatusOr<const v1::TableInput*> CachedJob::Table(JobFileSource& source) {
  RETURN_IF_ERROR(files_turnstile_.Pass(source, [&]() -> absl::Status {
    if (table_) return absl::OkStatus();
    RETURN_IF_ERROR(DownloadShippedFiles(source));
    ASSIGN_OR_RETURN(
        const std::string bytes,
        ReadFile(PathOf(absl::StrCat(kShippedFilePrefix, kTableInputFile))));
    v1::TableInput table;
    if (!table.ParseFromString(bytes))
      return Invalid(kTableInputFile, " is damaged");
    table_ = std::move(table);
    return absl::OkStatus();
  }));
  return &*table_;
}

absl::StatusOr<const jvm::Localized*> CachedJob::Localize(
    JobFileSource& source,
    absl::FunctionRef<absl::StatusOr<jvm::Localized>()> localize) {
  const auto prepare = [&]() -> absl::Status {
    RETURN_IF_ERROR(DownloadShippedFiles(source));
    RETURN_IF_ERROR(Download(kSplitFileName, source));
    if (localized_) return absl::OkStatus();
    ASSIGN_OR_RETURN(localized_, localize());
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(files_turnstile_.Pass(source, prepare));
  return &*localized_;
}

absl::Status CachedJob::DownloadShippedFiles(JobFileSource& source) {
  for (const v1::ShippedFile& file : spec_->files()) {
    RETURN_IF_ERROR(CheckShippedName(file.name()));
    RETURN_IF_ERROR(
        Download(absl::StrCat(kShippedFilePrefix, file.name()), source));
  }
  return absl::OkStatus();
}

// Does nothing if the file is there, so one that was removed comes back. It
// gets its name only once it is whole. Attempts share it, so it is read-only.
absl::Status CachedJob::Download(absl::string_view name,
                                 JobFileSource& source) {
  const std::string path = PathOf(name);
  if (faccessat(AT_FDCWD, path.c_str(), F_OK, AT_EACCESS) == 0)
    return absl::OkStatus();
  RETURN_IF_ERROR(MakeDirectories(PathOf(kShippedFilePrefix)));
  const std::string draft = PathOf("download");
  RETURN_IF_ERROR(RemoveTree(draft));
  const absl::Cleanup remove = [&draft] { unlink(draft.c_str()); };
  ASSIGN_OR_RETURN(UniqueFd file,
                   OpenFile(draft, O_WRONLY | O_CREAT | O_EXCL, 0555));
  RETURN_IF_ERROR(FetchWhole(
      absl::StrCat(job_file_.substr(0, job_file_.rfind('/') + 1), name), source,
      [&](const std::string& data) {
        return Annotate(path, WriteAll(file.get(), data));
      }));
  return LocalFileSystem().Rename(draft, path);
}

std::shared_ptr<CachedJob> JobCache::Get(const v1::Launch& launch, Time now) {
  const std::optional key = std::pair(launch.job_file(), launch.job_uuid());
  const MutexLock lock(mutex_);
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
  } else {
    entries_.push_front(
        {key, std::make_shared<CachedJob>(
                  launch.job_file(),
                  JoinPath(directory_, absl::StrCat(++jobs_seen_)))});
  }
  entries_.front().last_used = now;
  return entries_.front().job;
}

void JobCache::Invalidate() {
  const MutexLock lock(mutex_);
  for (Entry& entry : entries_) entry.key.reset();
}

void JobCache::Trim(Time now) {
  // It is destroyed after the lock is released.
  std::list<Entry> dropped;
  const MutexLock lock(mutex_);
  size_t idle = 0;
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto entry = next++;
    if (entry->job.use_count() > 1) {
      entry->last_used = now;
    } else if (!entry->key || ++idle > kMaxIdleJobs ||
               now - entry->last_used > kMaxIdleTime) {
      dropped.splice(dropped.end(), entries_, entry);
    }
  }
}

}  // namespace jobtracker
