#include "worker/sort/key_sampler.h"

#include "absl/strings/str_cat.h"

namespace jobtracker {
namespace {

constexpr size_t kKeysPerSample = 1000;
// The start of a key divides the reduces' keys nearly as well as all of it.
constexpr size_t kSampledKeyBytes = 1024;

}  // namespace

absl::Status KeySampler::Write(absl::string_view bytes) {
  return cutter_.Add(bytes, [this](absl::string_view part, bool is_last) {
    return AddPart(part, is_last);
  });
}

absl::Status KeySampler::Close() {
  return cutter_.is_in_line() ? AddPart("", true) : absl::OkStatus();
}

std::string KeySampler::Report() const {
  std::string report = absl::StrCat(lines_, "\n");
  for (const std::string& key : keys_) absl::StrAppend(&report, key, "\n");
  return report;
}

// Reservoir sampling.
absl::Status KeySampler::AddPart(absl::string_view part, bool is_last) {
  absl::StrAppend(&line_start_,
                  part.substr(0, kSampledKeyBytes - line_start_.size()));
  if (!is_last) return absl::OkStatus();
  if (++lines_ <= kKeysPerSample) {
    keys_.emplace_back(settings_.KeyOf(line_start_));
  } else if (const uint64_t place = random_() % lines_; place < keys_.size()) {
    keys_[place] = std::string(settings_.KeyOf(line_start_));
  }
  line_start_.clear();
  return absl::OkStatus();
}

}  // namespace jobtracker
