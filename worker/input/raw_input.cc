#include "worker/input/raw_input.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/status.h"

namespace jobtracker {
namespace {

class RawInput final : public TaskInput {
 public:
  RawInput(std::unique_ptr<InputStream> in, int64_t length)
      : in_(std::move(in)), length_(static_cast<double>(length)) {}

  absl::StatusOr<absl::string_view> Next() override {
    ASSIGN_OR_RETURN(const size_t size,
                     in_->Read(buffer_.data(), buffer_.size()));
    read_ += static_cast<double>(size);
    return absl::string_view(buffer_.data(), size);
  }
  double progress() const override {
    return length_ > 0 ? std::min(1.0, read_ / length_) : 0;
  }
  // The file is one record.
  int64_t lines() const override { return 1; }

 private:
  const std::unique_ptr<InputStream> in_;
  const double length_;
  double read_ = 0;
  std::array<char, 128 << 10> buffer_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<TaskInput>> OpenRawSplit(
    const RangeOpener& opener, const InputSplit& split) {
  if (split.ranges.size() != 1 || split.ranges.front().start != 0) {
    return Invalid("--stdin raw needs a split that is one whole file");
  }
  ASSIGN_OR_RETURN(auto in, opener.Open(split.ranges.front()));
  return std::make_unique<RawInput>(std::move(in), split.ranges.front().length);
}

}  // namespace jobtracker
