#include "tests/simulation/faults/model_output.h"

#include "absl/strings/match.h"
#include "base/status.h"

namespace jobtracker::faults {
namespace {

class Reader final : public InputStream {
 public:
  explicit Reader(std::string rest) : rest_(std::move(rest)) {}

  absl::StatusOr<size_t> Read(char* buffer, size_t size) override {
    const size_t count = rest_.copy(buffer, size);
    rest_.erase(0, count);
    return count;
  }

 private:
  std::string rest_;
};

class Writer final : public OutputStream {
 public:
  explicit Writer(std::shared_ptr<std::string> content)
      : content_(std::move(content)) {}

  absl::Status Write(absl::string_view bytes) override {
    absl::StrAppend(content_.get(), bytes);
    return absl::OkStatus();
  }
  absl::Status Close() override { return absl::OkStatus(); }

 private:
  const std::shared_ptr<std::string> content_;
};

absl::Status MayLoseAnswer(World& world) {
  return world.Unlucky(0.005) ? absl::UnavailableError("the answer is lost")
                              : absl::OkStatus();
}

}  // namespace

absl::StatusOr<FileStatus> ModelOutput::Stat(const std::string& path) {
  const auto found = entries_.find(path);
  // Models a check that is made just before another task's rename.
  const bool comes_too_early = world_.sabotage == Sabotage::kReplacingRename &&
                               path.ends_with("/out/same");
  if (found == entries_.end() || comes_too_early) {
    return absl::NotFoundError(path);
  }
  return FileStatus{found->second == nullptr ? FileStatus::Kind::kDirectory
                                             : FileStatus::Kind::kFile};
}

absl::StatusOr<std::vector<std::string>> ModelOutput::List(
    const std::string& path) {
  const std::string directory = Qualify(path);
  if (world_.sabotage == Sabotage::kNoOwner && path.ends_with("/_owner")) {
    return absl::NotFoundError(path);
  }
  RETURN_IF_ERROR(Stat(directory).status());
  std::vector<std::string> names;
  for (const std::string& entry : PathsUnder(directory)) {
    if (ParentOf(entry) == directory) {
      names.push_back(entry.substr(directory.size() + 1));
    }
  }
  return names;
}

absl::StatusOr<std::unique_ptr<InputStream>> ModelOutput::Open(
    const std::string& path, int64_t offset) {
  RETURN_IF_ERROR(Stat(path).status());
  return std::make_unique<Reader>(entries_[path]->substr(offset));
}

absl::StatusOr<std::unique_ptr<OutputStream>> ModelOutput::Create(
    const std::string& path) {
  RETURN_IF_ERROR(CheckParent(path));
  RecordChange(path);
  return std::make_unique<Writer>(entries_[path] =
                                      std::make_shared<std::string>());
}

absl::StatusOr<std::unique_ptr<OutputStream>> ModelOutput::CreateDraft(
    const std::string& path) {
  ASSIGN_OR_RETURN(std::unique_ptr<OutputStream> draft, Create(path));
  unsynced_.insert(entries_[path]);
  return draft;
}

absl::StatusOr<DraftSync> ModelOutput::PrepareDraftSync(
    const std::string& path) {
  RETURN_IF_ERROR(Stat(path).status());
  return DraftSync([this, draft = entries_[path]] {
    if (world_.Unlucky(0.003)) return absl::UnavailableError("a sync fails");
    if (world_.sabotage != Sabotage::kUnsyncedDraft) unsynced_.erase(draft);
    return absl::OkStatus();
  });
}

absl::Status ModelOutput::MakeDirectory(const std::string& path) {
  RETURN_IF_ERROR(CheckParent(path));
  if (entries_.contains(path)) return absl::AlreadyExistsError(path);
  RecordChange(path);
  entries_[path] = nullptr;
  return absl::OkStatus();
}

absl::Status ModelOutput::Rename(const std::string& from,
                                 const std::string& to) {
  if (!entries_.contains(from)) return absl::NotFoundError(from);
  RETURN_IF_ERROR(CheckParent(to));
  if (!PathsUnder(to).empty()) return absl::FailedPreconditionError(to);
  RecordChange(from);
  RecordChange(to);
  world_.Require(!unsynced_.contains(entries_[from]), "output: ", to,
                 " appears before it is synced");
  Move(from, to);
  return MayLoseAnswer(world_);
}

absl::Status ModelOutput::Exchange(const std::string& one,
                                   const std::string& other) {
  if (!can_exchange_) return FileSystem::Exchange(one, other);
  RETURN_IF_ERROR(Stat(one).status());
  RETURN_IF_ERROR(Stat(other).status());
  Move(one, "/aside");
  Move(other, one);
  Move("/aside", other);
  return MayLoseAnswer(world_);
}

void ModelOutput::Move(const std::string& from, const std::string& to) {
  std::vector<std::string> moved = PathsUnder(from);
  moved.push_back(from);
  for (const std::string& path : moved) {
    entries_[to + path.substr(from.size())] = entries_.extract(path).mapped();
  }
}

absl::Status ModelOutput::RenameWithoutReplacing(const std::string& from,
                                                 const std::string& to) {
  RETURN_IF_ERROR(Stat(from).status());
  if (world_.sabotage == Sabotage::kUnmovedSpareFence &&
      entries_.at(from) == nullptr && BaseName(to).starts_with("attempt_")) {
    return absl::OkStatus();
  }
  const bool replaces = world_.sabotage == Sabotage::kReplacingRename &&
                        entries_.at(from) != nullptr;
  if (entries_.contains(to) && !replaces) return absl::AlreadyExistsError(to);
  return Rename(from, to);
}

absl::Status ModelOutput::MakeDirectories(const std::string& path) {
  if (entries_.contains(path)) return absl::OkStatus();
  RETURN_IF_ERROR(MakeDirectories(ParentOf(path)));
  return MakeDirectory(path);
}

absl::Status ModelOutput::RemoveTree(const std::string& path) {
  if (!entries_.contains(path)) return absl::OkStatus();
  RecordChange(path);
  std::vector<std::string> paths = PathsUnder(path);
  paths.insert(paths.begin(), path);
  absl::Status status;
  for (auto entry = paths.rbegin(); entry != paths.rend(); ++entry) {
    if (entry->ends_with(kStuckFile) || !PathsUnder(*entry).empty()) {
      status = absl::UnavailableError(*entry + " is busy");
    } else {
      entries_.erase(*entry);
    }
  }
  return status;
}

void ModelOutput::RemoveIfEmpty(const std::string& directory) {
  if (PathsUnder(directory).empty()) RemoveTree(directory).IgnoreError();
}

std::map<std::string, std::string> ModelOutput::FilesUnder(
    const std::string& directory) const {
  std::map<std::string, std::string> files;
  for (const std::string& path : PathsUnder(directory)) {
    if (const Content& content = entries_.at(path)) {
      files[path.substr(directory.size() + 1)] = *content;
    }
  }
  return files;
}

void ModelOutput::RecordChange(const std::string& path) {
  const bool is_result =
      !absl::StrContains(path, "/_") && !absl::StrContains(path, "/.");
  world_.Require(!is_result || !entries_.contains(ParentOf(path) + "/_SUCCESS"),
                 "output: ", path, " changes after _SUCCESS");
}

absl::Status ModelOutput::CheckParent(const std::string& path) const {
  return entries_.contains(ParentOf(path)) ? absl::OkStatus()
                                           : absl::NotFoundError(path);
}

std::vector<std::string> ModelOutput::PathsUnder(
    const std::string& directory) const {
  const std::string prefix = directory + "/";
  std::vector<std::string> paths;
  for (auto entry = entries_.lower_bound(prefix);
       entry != entries_.end() && entry->first.starts_with(prefix); ++entry) {
    paths.push_back(entry->first);
  }
  return paths;
}

}  // namespace jobtracker::faults
