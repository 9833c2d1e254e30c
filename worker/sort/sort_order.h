#ifndef WORKER_SORT_SORT_ORDER_H_
#define WORKER_SORT_SORT_ORDER_H_

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/limits.h"
#include "jobtracker/v1/job.pb.h"

namespace jobtracker {

// How a command job's lines are keyed, spread over the reduces and sorted.
struct SortSettings {
  // The result of a sort does not depend on its memory, so a job that asks for
  // more than `most_memory` is simply given that.
  explicit SortSettings(const v1::CommandJob& job,
                        size_t most_memory = SIZE_MAX) {
    if (!job.key_separator().empty()) separator = job.key_separator();
    if (job.key_fields() > 0) fields = job.key_fields();
    if (job.sort_bytes() > 0) {
      memory =
          std::min<size_t>(job.sort_bytes(), size_t{kMaxSortMegabytes} << 20);
    }
    memory = std::min(memory, most_memory);
    if (job.merge_factor() > 0) {
      merge_factor = std::clamp(job.merge_factor(), 2, kMaxMergeFactor);
    }
  }

  absl::string_view KeyOf(absl::string_view line) const {
    size_t end = line.find(separator);
    for (int field = 1; field < fields && end != absl::string_view::npos;
         ++field) {
      end = line.find(separator, end + separator.size());
    }
    return line.substr(0, end);
  }

  std::string separator = "\t";
  int fields = 1;
  size_t memory = size_t{100} << 20;
  size_t merge_factor = 64;
};

// A line without its newline, and its key, which is a prefix of it.
struct KeyedLine {
  absl::string_view key;
  absl::string_view line;

  // By unsigned bytes. The rest of the line breaks ties, so that the order does
  // not depend on which map finished first.
  bool operator<(const KeyedLine& other) const {
    const int by_key = key.compare(other.key);
    return by_key != 0
               ? by_key < 0
               : line.substr(key.size()) < other.line.substr(key.size());
  }
};

// Hadoop's HashPartitioner, for a key of the class Text that comes in pieces.
class KeyHash {
 public:
  void Add(absl::string_view piece) {
    for (const char byte : piece) {
      hash_ = 31 * hash_ + static_cast<uint32_t>(static_cast<int8_t>(byte));
    }
  }
  int32_t Partition(int32_t partitions) const {
    return static_cast<int32_t>(hash_ & INT32_MAX) % partitions;
  }

 private:
  uint32_t hash_ = 1;
};

inline int32_t PartitionOf(absl::string_view key, int32_t partitions) {
  KeyHash hash;
  hash.Add(key);
  return hash.Partition(partitions);
}

// Called now and then during long work. An error stops the work.
using KeepAlive = std::function<absl::Status()>;

}  // namespace jobtracker

#endif  // WORKER_SORT_SORT_ORDER_H_
