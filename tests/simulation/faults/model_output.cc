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

std::string ParentOf(const std::string& path) {
  return path.substr(0, path.rfind('/'));
}

}  // namespace

absl::StatusOr<FileStatus> ModelOutput::Stat(const std::string& path) {
  const auto found = entries_.find(path);
  if (found == entries_.end()) return absl::NotFoundError(path);
  return FileStatus{found->second == nullptr ? FileStatus::Kind::kDirectory
                                             : FileStatus::Kind::kFile};
}

absl::StatusOr<std::vector<std::string>> ModelOutput::List(
    const std::string& path) {
  const std::string directory = path.ends_with('/') ? ParentOf(path) : path;
  RETURN_IF_ERROR(Stat(directory).status());
  std::vector<std::string> names;
  for (const std::string& entry : PathsUnder(directory)) {
    if (ParentOf(entry) == directory)
      names.push_back(entry.substr(directory.size() + 1));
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
  RETURN_IF_ERROR(BeginChange(path));
  return std::make_unique<Writer>(entries_[path] =
                                      std::make_shared<std::string>());
}

absl::Status ModelOutput::MakeDirectory(const std::string& path) {
  RETURN_IF_ERROR(CheckParent(path));
  if (entries_.contains(path)) return absl::AlreadyExistsError(path);
  RETURN_IF_ERROR(BeginChange(path));
  entries_[path] = nullptr;
  return absl::OkStatus();
}

absl::Status ModelOutput::Rename(const std::string& from,
                                 const std::string& to) {
  RETURN_IF_ERROR(Stat(from).status());
  RETURN_IF_ERROR(CheckParent(to));
  if (!PathsUnder(to).empty()) return absl::FailedPreconditionError(to);
  RETURN_IF_ERROR(BeginChange(from));
  RETURN_IF_ERROR(BeginChange(to));
  std::vector<std::string> moved = PathsUnder(from);
  moved.push_back(from);
  for (const std::string& path : moved) {
    entries_[to + path.substr(from.size())] = entries_.extract(path).mapped();
  }
  return absl::OkStatus();
}

absl::Status ModelOutput::MakeDirectories(const std::string& path) {
  if (entries_.contains(path)) return absl::OkStatus();
  RETURN_IF_ERROR(MakeDirectories(ParentOf(path)));
  return MakeDirectory(path);
}

absl::Status ModelOutput::RemoveTree(const std::string& path) {
  if (!entries_.contains(path)) return absl::OkStatus();
  RETURN_IF_ERROR(BeginChange(path));
  for (const std::string& entry : PathsUnder(path)) entries_.erase(entry);
  entries_.erase(path);
  return absl::OkStatus();
}

void ModelOutput::RemoveIfEmpty(const std::string& directory) {
  if (PathsUnder(directory).empty()) RemoveTree(directory).IgnoreError();
}

absl::Status ModelOutput::BeginChange(const std::string& path) {
  if (changes_left_ == 0) return absl::AbortedError("the worker died here");
  if (changes_left_ > 0) --changes_left_;
  const bool is_result =
      !absl::StrContains(path, "/_") && !absl::StrContains(path, "/.");
  world_.Require(!is_result || !entries_.contains(ParentOf(path) + "/_SUCCESS"),
                 "output: ", path, " changes after _SUCCESS");
  return absl::OkStatus();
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
