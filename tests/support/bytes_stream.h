#ifndef TESTS_SUPPORT_BYTES_STREAM_H_
#define TESTS_SUPPORT_BYTES_STREAM_H_

#include <algorithm>
#include <memory>
#include <string>

#include "absl/strings/string_view.h"
#include "storage/file_system.h"

namespace jobtracker {

// Hands out `bytes`, at most `step` of them at a time.
class BytesStream final : public InputStream {
 public:
  BytesStream(absl::string_view bytes, size_t step)
      : rest_(bytes), step_(step) {}

  absl::StatusOr<size_t> Read(char* buffer, size_t size) override {
    const size_t count = rest_.copy(buffer, std::min(size, step_));
    rest_.remove_prefix(count);
    return count;
  }

 private:
  absl::string_view rest_;
  const size_t step_;
};

}  // namespace jobtracker

#endif  // TESTS_SUPPORT_BYTES_STREAM_H_
