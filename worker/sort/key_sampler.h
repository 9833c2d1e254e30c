#ifndef WORKER_SORT_KEY_SAMPLER_H_
#define WORKER_SORT_KEY_SAMPLER_H_

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/line_joiner.h"
#include "storage/file_system.h"
#include "worker/sort/sort_order.h"

namespace jobtracker {

// Takes a mapper's standard output, and keeps a few of its keys, each as likely
// as any other.
class KeySampler final : public OutputStream {
 public:
  // `settings` must outlive this.
  KeySampler(const SortSettings& settings, uint64_t seed)
      : settings_(settings), random_(seed) {}

  absl::Status Write(absl::string_view bytes) override;
  absl::Status Close() override;

  // As CommandJob.samples_keys describes it.
  std::string Report() const;

 private:
  absl::Status AddPart(absl::string_view part, bool is_last);

  const SortSettings& settings_;
  std::mt19937_64 random_;
  LineCutter cutter_;
  std::string line_start_;
  uint64_t lines_ = 0;
  std::vector<std::string> keys_;
};

}  // namespace jobtracker

#endif  // WORKER_SORT_KEY_SAMPLER_H_
