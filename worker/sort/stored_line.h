#ifndef WORKER_SORT_STORED_LINE_H_
#define WORKER_SORT_STORED_LINE_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "worker/sort/sort_order.h"

namespace jobtracker {

// A line, without its newline, that may be too long to hold in memory. What is
// not in `head` is read from a file, a piece at a time.
struct StoredLine {
  // Some of the bytes in [from, to), and at least one unless that is empty.
  // They may be in `buffer`.
  absl::StatusOr<absl::string_view> Read(size_t from, size_t to,
                                         std::string& buffer) const;
  // Passes the bytes in [0, to) to `take`.
  absl::Status ForEachPiece(
      size_t to, absl::FunctionRef<absl::Status(absl::string_view)> take) const;
  // Fails if the key is too long to hold in memory.
  absl::StatusOr<std::string> ReadKey() const;
  // Sets `key_size`, as SortSettings::KeyOf would.
  absl::Status FindKey(const SortSettings& settings);

  // The line's first bytes, if any.
  absl::string_view head;
  size_t size = 0;
  size_t key_size = 0;
  // Where the whole line lies. Not used if `head` is all of it.
  int file = -1;
  int64_t offset = 0;
};

// As SortSettings::ComesBefore.
absl::StatusOr<bool> ComesBefore(const SortSettings& settings,
                                 const StoredLine& a, const StoredLine& b);

}  // namespace jobtracker

#endif  // WORKER_SORT_STORED_LINE_H_
