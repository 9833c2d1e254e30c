#ifndef WORKER_SORT_SORT_ORDER_H_
#define WORKER_SORT_SORT_ORDER_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "jobtracker/v1/job.pb.h"
#include "splitmeta/key_fields.h"

namespace jobtracker {

// A line without its newline, and its key, which is a prefix of it.
struct KeyedLine {
  absl::string_view key;
  absl::string_view line;
};

// How a command job's lines are keyed, spread over the reduces and sorted.
struct SortSettings {
  // The result of a sort does not depend on its memory, so a job that asks for
  // more than `most_memory` is simply given that.
  static absl::StatusOr<SortSettings> Of(const v1::CommandJob& job,
                                         size_t most_memory = SIZE_MAX);

  absl::string_view KeyOf(absl::string_view line) const {
    // Searching for one byte is quicker.
    size_t end =
        separator.size() == 1 ? line.find(separator[0]) : line.find(separator);
    for (int field = 1; field < fields && end != absl::string_view::npos;
         ++field) {
      end = line.find(separator, end + separator.size());
    }
    return line.substr(0, end);
  }

  // Ties are broken by the key's unsigned bytes, and then by the rest of the
  // line, so that the order does not depend on which map finished first.
  bool ComesBefore(const KeyedLine& a, const KeyedLine& b) const {
    int order = orders_by_bytes() ? 0 : comparator.Compare(a.key, b.key);
    if (order == 0) order = a.key.compare(b.key);
    return order != 0
               ? order < 0
               : a.line.substr(a.key.size()) < b.line.substr(b.key.size());
  }

  int32_t PartitionOf(absl::string_view key, int32_t partitions) const;

  // Unless both hold, a key has to be in memory.
  bool orders_by_bytes() const { return comparator.parts().empty(); }
  bool hashes_whole_key() const {
    return partitioner.parts().empty() && !boundary_keys;
  }

  std::string separator = "\t";
  int fields = 1;
  KeyFields comparator;
  KeyFields partitioner;
  // Only for a total order.
  std::optional<std::vector<std::string>> boundary_keys;
  size_t memory = size_t{100} << 20;
  size_t merge_factor = 64;
};

// Hadoop's HashPartitioner, for a key of the class Text that comes in pieces.
class KeyHash {
 public:
  void Add(absl::string_view piece);
  int32_t Partition(int32_t partitions) const {
    return static_cast<int32_t>(hash_ & INT32_MAX) % partitions;
  }

 private:
  uint32_t hash_ = 1;
};

// Called now and then during long work. An error stops the work.
using KeepAlive = std::function<absl::Status()>;

}  // namespace jobtracker

#endif  // WORKER_SORT_SORT_ORDER_H_
