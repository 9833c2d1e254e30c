#ifndef TESTS_SIMULATION_FAULTS_MODEL_OUTPUT_H_
#define TESTS_SIMULATION_FAULTS_MODEL_OUTPUT_H_

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/strip.h"
#include "storage/file_system.h"
#include "tests/simulation/faults/world.h"

namespace jobtracker::faults {

// The file system that the workers share, in memory. It notices when an output
// changes after its _SUCCESS, or gets a part that is not synced. A rename can
// fail and yet have happened.
class ModelOutput final : public FileSystem {
 public:
  explicit ModelOutput(World& world) : world_(world) {}

  // A file of this name cannot be removed, as one that is open on NFS.
  static constexpr const char* kStuckFile = ".nfs0001";

  bool can_exchange() const { return can_exchange_; }
  std::vector<std::string> PathsUnder(const std::string& directory) const;
  // Their contents, by their paths within `directory`.
  std::map<std::string, std::string> FilesUnder(
      const std::string& directory) const;

  std::string Qualify(const std::string& path) override {
    return std::string(absl::StripSuffix(path, "/"));
  }
  std::string NativePath(const std::string& path) override { return path; }
  absl::StatusOr<FileStatus> Stat(const std::string& path) override;
  absl::StatusOr<std::vector<std::string>> List(
      const std::string& path) override;
  absl::StatusOr<std::vector<std::string>> Glob(
      const std::string& pattern) override {
    return absl::UnimplementedError(pattern);
  }
  absl::StatusOr<std::unique_ptr<InputStream>> Open(const std::string& path,
                                                    int64_t offset) override;
  absl::StatusOr<std::unique_ptr<OutputStream>> Create(
      const std::string& path) override;
  absl::StatusOr<std::unique_ptr<OutputStream>> CreateDraft(
      const std::string& path) override;
  absl::StatusOr<DraftSync> PrepareDraftSync(const std::string& path) override;
  absl::Status MakeDirectory(const std::string& path) override;
  absl::Status Rename(const std::string& from, const std::string& to) override;
  absl::Status RenameWithoutReplacing(const std::string& from,
                                      const std::string& to) override;
  absl::Status Exchange(const std::string& one,
                        const std::string& other) override;
  absl::Status MakeDirectories(const std::string& path) override;
  absl::Status RemoveTree(const std::string& path) override;
  void RemoveIfEmpty(const std::string& directory) override;
  absl::Status Sync(const std::string& /*path*/) override {
    return absl::OkStatus();
  }

 private:
  // Null for a directory.
  using Content = std::shared_ptr<std::string>;

  void RecordChange(const std::string& path);
  absl::Status CheckParent(const std::string& path) const;

  void Move(const std::string& from, const std::string& to);

  World& world_;
  const bool can_exchange_ = world_.dice.Chance(0.4);
  std::map<std::string, Content> entries_ = {{"/", nullptr}};
  std::set<Content> unsynced_;
};

}  // namespace jobtracker::faults

#endif  // TESTS_SIMULATION_FAULTS_MODEL_OUTPUT_H_
