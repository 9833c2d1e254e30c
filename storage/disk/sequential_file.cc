#include "storage/disk/sequential_file.h"

#include <fcntl.h>
#include <unistd.h>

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

}  // namespace

absl::StatusOr<std::unique_ptr<InputStream>> OpenSequentialFile(
    const std::string& path) {
  if (path == "-" || path == "/dev/stdin") {
    return std::make_unique<SequentialFile>(UniqueFd(), "standard input");
  }
  ASSIGN_OR_RETURN(UniqueFd file, OpenFile(path, O_RDONLY));
  return std::make_unique<SequentialFile>(std::move(file), path);
}

}  // namespace jobtracker
