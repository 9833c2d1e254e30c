#include "storage/disk/sequential_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

#include "base/files.h"
#include "base/status.h"

namespace jobtracker {
namespace {

class SequentialFile final : public InputStream {
 public:
  // Without `file`, it reads standard input.
  SequentialFile(UniqueFd file, std::string name)
      : file_(std::move(file)), name_(std::move(name)) {}

  absl::StatusOr<size_t> Read(char* buffer, size_t size) override {
    return Annotate(
        name_,
        ReadSome(file_.is_open() ? file_.get() : STDIN_FILENO, buffer, size));
  }

 private:
  const UniqueFd file_;
  const std::string name_;
};

class Bytes final : public InputStream {
 public:
  explicit Bytes(absl::string_view bytes) : rest_(bytes) {}

  absl::StatusOr<size_t> Read(char* buffer, size_t size) override {
    const size_t count = rest_.copy(buffer, size);
    rest_.remove_prefix(count);
    return count;
  }

 private:
  absl::string_view rest_;
};

bool IsStandardInput(const std::string& path) {
  return path == "-" || path == "/dev/stdin";
}

}  // namespace

absl::StatusOr<std::unique_ptr<InputStream>> OpenSequentialFile(
    const std::string& path) {
  if (IsStandardInput(path)) {
    return std::make_unique<SequentialFile>(UniqueFd(), "standard input");
  }
  ASSIGN_OR_RETURN(UniqueFd file, OpenFile(path, O_RDONLY));
  return std::make_unique<SequentialFile>(std::move(file), path);
}

bool IsPipe(const std::string& path) {
  std::error_code ignored;
  // A descriptor means nothing to another process, whatever it is open on.
  return IsStandardInput(path) || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/fd/") ||
         std::filesystem::is_other(path, ignored);
}

std::unique_ptr<InputStream> OpenBytes(absl::string_view bytes) {
  return std::make_unique<Bytes>(bytes);
}

}  // namespace jobtracker
