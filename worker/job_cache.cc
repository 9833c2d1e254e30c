#include "worker/job_cache.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/files.h"
#include "base/status.h"
#include "client/hadoop_conf.h"
#include "client/tables.h"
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
    const std::string& file, FetchPiece fetch,
    absl::FunctionRef<absl::Status(const std::string&)> take) {
  for (int64_t offset = 0;;) {
    ASSIGN_OR_RETURN(const v1::ReadJobFileResponse piece, fetch(file, offset));
    RETURN_IF_ERROR(take(piece.data()));
    if (piece.end_of_file()) return absl::OkStatus();
    offset += std::ssize(piece.data());
  }
}

}  // namespace

CachedJob::~CachedJob() { RemoveTree(directory_).IgnoreError(); }

absl::StatusOr<const v1::JobSpec*> CachedJob::Spec(FetchPiece fetch) {
  const std::lock_guard lock(mutex_);
  if (spec_) return &*spec_;
  std::string bytes;
  RETURN_IF_ERROR(
      FetchWhole(job_file_, fetch, [&bytes](const std::string& data) {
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
  return &spec_.emplace(std::move(spec));
}

absl::Status CachedJob::LinkShippedFiles(const std::string& into,
                                         FetchPiece fetch) {
  const std::lock_guard lock(mutex_);
  RETURN_IF_ERROR(DownloadShippedFiles(fetch));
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
                                            FetchPiece fetch) {
  if (index.start_offset() < 0)
    return Invalid("the split's offset is negative");
  const std::lock_guard lock(mutex_);
  const int64_t skipped = index.start_offset() % kPieceAlignment;
  const int64_t first = index.start_offset() - skipped;
  // A record does not say how long it is. Most end within their first piece.
  std::string joined;
  while (true) {
    const int64_t offset = first + std::ssize(joined);
    if (!split_pieces_.contains(offset)) {
      if (split_pieces_.size() == kMaxSplitPieces) split_pieces_.clear();
      ASSIGN_OR_RETURN(auto fetched, fetch(index.split_location(), offset));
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

absl::StatusOr<const v1::TableInput*> CachedJob::Table(FetchPiece fetch) {
  const std::lock_guard lock(mutex_);
  if (table_) return &*table_;
  RETURN_IF_ERROR(DownloadShippedFiles(fetch));
  ASSIGN_OR_RETURN(
      const std::string bytes,
      ReadFile(PathOf(absl::StrCat(kShippedFilePrefix, kTableInputFile))));
  v1::TableInput table;
  if (!table.ParseFromString(bytes))
    return Invalid(kTableInputFile, " is damaged");
  return &table_.emplace(std::move(table));
}

absl::StatusOr<const jvm::Localized*> CachedJob::Localize(
    FetchPiece fetch,
    absl::FunctionRef<absl::StatusOr<jvm::Localized>()> localize) {
  const std::lock_guard lock(mutex_);
  if (localized_) return &*localized_;
  RETURN_IF_ERROR(DownloadShippedFiles(fetch));
  RETURN_IF_ERROR(Download(kSplitFileName, fetch));
  ASSIGN_OR_RETURN(localized_, localize());
  return &*localized_;
}

absl::Status CachedJob::DownloadShippedFiles(FetchPiece fetch) {
  if (has_shipped_files_) return absl::OkStatus();
  for (const v1::ShippedFile& file : spec_->files()) {
    RETURN_IF_ERROR(CheckShippedName(file.name()));
    RETURN_IF_ERROR(
        Download(absl::StrCat(kShippedFilePrefix, file.name()), fetch));
  }
  has_shipped_files_ = true;
  return absl::OkStatus();
}

// Attempts share the file, so it is read-only.
absl::Status CachedJob::Download(absl::string_view name, FetchPiece fetch) {
  RETURN_IF_ERROR(MakeDirectories(PathOf(kShippedFilePrefix)));
  const std::string path = PathOf(name);
  RETURN_IF_ERROR(RemoveTree(path));
  ASSIGN_OR_RETURN(const UniqueFd file,
                   OpenFile(path, O_WRONLY | O_CREAT | O_EXCL, 0555));
  return FetchWhole(
      absl::StrCat(job_file_.substr(0, job_file_.rfind('/') + 1), name), fetch,
      [&](const std::string& data) {
        return Annotate(path, WriteAll(file.get(), data));
      });
}

std::shared_ptr<CachedJob> JobCache::Get(const std::string& job_file,
                                         Time now) {
  const auto found = std::ranges::find(
      entries_, job_file,
      [](const Entry& entry) { return entry.job->job_file(); });
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
  } else {
    entries_.push_front({std::make_shared<CachedJob>(
        job_file, JoinPath(directory_, absl::StrCat(++jobs_seen_)))});
  }
  entries_.front().last_used = now;
  return entries_.front().job;
}

void JobCache::Trim(Time now) {
  size_t idle = 0;
  entries_.remove_if([&](Entry& entry) {
    if (entry.job.use_count() > 1) {
      entry.last_used = now;
      return false;
    }
    return ++idle > kMaxIdleJobs || now - entry.last_used > kMaxIdleTime;
  });
}

}  // namespace jobtracker
