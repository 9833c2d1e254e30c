#include "worker/input/range_opener.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>

#include "absl/strings/cord.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/clock.h"
#include "base/limits.h"
#include "base/status.h"
#include "storage/disk/disk_file.h"

namespace jobtracker {
namespace {

// Long enough for a worker to restart. After that the slot is of more use to
// another task, and the tracker has this one wait.
constexpr Duration kPatienceWithHost = std::chrono::seconds(10);
constexpr Duration kPauseForHost = std::chrono::milliseconds(200);

constexpr const char* kOtherFilePayload = "jobtracker/other-file-on-host";
constexpr const char* kNodeHint =
    "if each host has its own file there, serve it with `worker --data` and "
    "read it as node://HOST/PATH";

std::optional<FileIdentity> IdentityOf(const FileRange& copy) {
  return copy.copies.empty() ? std::nullopt : copy.copies.front().identity;
}

}  // namespace

class RangeOpener::Input final : public InputStream {
 public:
  Input(const RangeOpener& opener, const FileRange& range)
      : opener_(opener),
        copies_(opener.CopiesOf(range)),
        offset_(range.start),
        end_(SaturatingAdd(range.start, range.length)) {}

  absl::StatusOr<size_t> Read(char* buffer, size_t size) override {
    // A scan for a record's start gives the command nothing for a long time.
    RETURN_IF_ERROR(opener_.keep_alive_());
    const auto start = std::chrono::steady_clock::now();
    const absl::StatusOr<size_t> count = ReadFromAnyCopy(buffer, size);
    opener_.count_read_(static_cast<int64_t>(count.value_or(0)),
                        std::chrono::steady_clock::now() - start);
    return count;
  }

  // It never asks to be opened anew, which would start at the first copy again.
  bool Seek(int64_t offset, int64_t length) override {
    if (stream_ != nullptr && !stream_->Seek(offset, length)) stream_.reset();
    offset_ = offset;
    end_ = offset + length;
    stops_at_end_ = true;
    return true;
  }

 private:
  // It stays with a copy until that fails. Then it goes round the others, and
  // drops each that has failed for any reason but its host's silence.
  absl::StatusOr<size_t> ReadFromAnyCopy(char* buffer, size_t size) {
    std::optional<Time> give_up_at;
    for (size_t failures = 1;; ++failures) {
      const absl::StatusOr<size_t> count = ReadFromCopy(buffer, size);
      if (count.ok()) {
        offset_ += static_cast<int64_t>(*count);
        return count;
      }
      stream_.reset();
      if (!IsHostOutOfReach(count.status())) {
        if (copies_.size() == 1) {
          return opener_.Explain(copies_.front(), count.status());
        }
        copies_.erase(copies_.begin());
        continue;
      }
      std::ranges::rotate(copies_, copies_.begin() + 1);
      if (!give_up_at) give_up_at = Now() + kPatienceWithHost;
      RETURN_IF_ERROR(opener_.keep_alive_());
      if (failures < copies_.size()) continue;
      if (Now() >= *give_up_at) return count;
      std::this_thread::sleep_for(kPauseForHost);
    }
  }

  absl::StatusOr<size_t> ReadFromCopy(char* buffer, size_t size) {
    if (stream_ == nullptr) {
      const FileRange& copy = copies_.front();
      ASSIGN_OR_RETURN(FileSystem * fs, opener_.file_systems_.For(copy.path));
      ASSIGN_OR_RETURN(
          stream_, fs->OpenPlanned(copy.path, {offset_, end_, IdentityOf(copy),
                                               stops_at_end_}));
    }
    return size == 0 ? 0 : stream_->Read(buffer, size);
  }

  const RangeOpener& opener_;
  std::vector<FileRange> copies_;
  int64_t offset_;
  int64_t end_;
  bool stops_at_end_ = false;
  std::unique_ptr<InputStream> stream_;
};

std::string RangeOpener::PathOf(const FileRange& range) const {
  return CopiesOf(range).front().path;
}

absl::StatusOr<std::unique_ptr<InputStream>> RangeOpener::Open(
    const FileRange& range) const {
  RETURN_IF_ERROR(CheckUnseenFile(range));
  return std::make_unique<Input>(*this, range);
}

absl::StatusOr<RandomAccessFile> RangeOpener::OpenForRandomAccess(
    const FileRange& range) const {
  RETURN_IF_ERROR(CheckUnseenFile(range));
  const std::string path = PathOf(range);
  std::optional<FileIdentity> identity = IdentityOf(range);
  if (!identity) {
    ASSIGN_OR_RETURN(FileSystem * fs, file_systems_.For(path));
    ASSIGN_OR_RETURN(const FileStatus status, fs->Stat(path));
    identity = FileIdentity{status.length};
  }
  return RandomAccessFile(path, identity->length,
                          [this, range](int64_t offset, int64_t length) {
                            auto input = std::make_unique<Input>(*this, range);
                            input->Seek(offset, length);
                            return input;
                          });
}

absl::Status RangeOpener::Check(const FileRange& range) const {
  RETURN_IF_ERROR(CheckUnseenFile(range));
  const Path path(range.path);
  if (!IdentityOf(range) || !(path.is_node() || path.is_local())) {
    return absl::OkStatus();
  }
  const absl::Status status =
      Input(*this, {range.path, 0, 0, range.copies}).Read(nullptr, 0).status();
  if (path.is_local()) {
    return absl::IsFailedPrecondition(status) ? status : absl::OkStatus();
  }
  RETURN_IF_ERROR(status);
  if (!place_.is_pinned) return absl::OkStatus();
  // Another worker of this host may serve the file, from another container.
  const PlannedRead read = {.identity = IdentityOf(CopiesOf(range).front())};
  return Annotate(
      "the command would not see the file that its host serves",
      LocalFileSystem().OpenPlanned(std::string(path.path()), read).status());
}

std::vector<FileRange> RangeOpener::CopiesOf(const FileRange& range) const {
  const Path path(range.path);
  if (!path.is_node() || !path.authority().empty() || range.copies.empty()) {
    return {range};
  }

  std::vector<FileRange> copies;
  for (const FileCopy& copy : range.copies) {
    const bool is_here = absl::EqualsIgnoreCase(copy.host, place_.host);
    FileRange own = {
        NodePath(copy.host, path.path()), range.start, range.length, {copy}};
    if (is_here && place_.is_pinned) return {own};
    copies.insert(is_here ? copies.begin() : copies.end(), std::move(own));
  }
  return copies;
}

// Planning could not see the file, so nothing shows whether this is the one on
// the split's hosts. On a disk that no other machine shares, it is not.
absl::Status RangeOpener::CheckUnseenFile(const FileRange& range) const {
  const bool is_away = place_.locality == v1::LOCALITY_RACK_LOCAL ||
                       place_.locality == v1::LOCALITY_OFF_RACK;
  if (!is_away || range.copies.empty() || IdentityOf(range) ||
      !Path(range.path).is_local()) {
    return absl::OkStatus();
  }
  const std::string path = LocalFileSystem().NativePath(range.path);
  if (!IsOnUnsharedDisk(path)) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      path, " is on this host's own disk, and the split names other hosts; ",
      kNodeHint, ", or add --pin"));
}

absl::Status RangeOpener::Explain(const FileRange& copy,
                                  const absl::Status& error) const {
  const bool differs = absl::IsFailedPrecondition(error);
  if (!Path(copy.path).is_local() || copy.copies.empty() ||
      !(differs || absl::IsNotFound(error))) {
    return error;
  }
  absl::Status explained =
      WithMessage(error, absl::StrCat(error.message(), "; ", kNodeHint));
  if (differs && place_.locality == v1::LOCALITY_NODE_LOCAL) {
    explained.SetPayload(kOtherFilePayload, absl::Cord());
  }
  return explained;
}

bool IsOtherFileOnSplitsHost(const absl::Status& status) {
  return status.GetPayload(kOtherFilePayload).has_value();
}

}  // namespace jobtracker
