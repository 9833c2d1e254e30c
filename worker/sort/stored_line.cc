#include "worker/sort/stored_line.h"

#include <unistd.h>

#include <algorithm>

#include "base/status.h"
#include "base/text.h"

namespace jobtracker {
namespace {

constexpr size_t kLinePieceBytes = 64 << 10;

// Compares `a`'s bytes in [from, a_end) with `b`'s in [from, b_end).
absl::StatusOr<int> CompareParts(const StoredLine& a, size_t a_end,
                                 const StoredLine& b, size_t b_end,
                                 size_t from) {
  std::string a_buffer;
  std::string b_buffer;
  for (const size_t end = std::min(a_end, b_end); from < end;) {
    ASSIGN_OR_RETURN(const absl::string_view ours, a.Read(from, end, a_buffer));
    ASSIGN_OR_RETURN(const absl::string_view theirs,
                     b.Read(from, from + ours.size(), b_buffer));
    if (const int order = ours.substr(0, theirs.size()).compare(theirs);
        order != 0) {
      return order;
    }
    from += theirs.size();
  }
  if (a_end == b_end) return 0;
  return a_end < b_end ? -1 : 1;
}

}  // namespace

absl::StatusOr<absl::string_view> StoredLine::Read(size_t from, size_t to,
                                                   std::string& buffer) const {
  if (from >= to) return "";
  if (from < head.size()) return head.substr(from, to - from);
  buffer.resize(std::min(to - from, kLinePieceBytes));
  const ssize_t count = pread(file, buffer.data(), buffer.size(),
                              offset + static_cast<int64_t>(from));
  if (count < 0) return ErrnoError("cannot read a long line back");
  if (count == 0) return absl::DataLossError("a long line's file is cut off");
  return absl::string_view(buffer.data(), count);
}

absl::Status StoredLine::ForEachPiece(
    size_t to, absl::FunctionRef<absl::Status(absl::string_view)> take) const {
  std::string buffer;
  for (size_t from = 0; from < to;) {
    ASSIGN_OR_RETURN(const absl::string_view piece, Read(from, to, buffer));
    RETURN_IF_ERROR(take(piece));
    from += piece.size();
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> StoredLine::ReadKey() const {
  constexpr size_t kMaxKeyBytes = 1 << 20;
  if (key_size > kMaxKeyBytes) {
    return Invalid("a key is over the limit of ", FormatSize(kMaxKeyBytes),
                   " for a job with key-field options or --total-order");
  }
  std::string key;
  RETURN_IF_ERROR(ForEachPiece(key_size, [&key](absl::string_view piece) {
    absl::StrAppend(&key, piece);
    return absl::OkStatus();
  }));
  return key;
}

absl::Status StoredLine::FindKey(const SortSettings& settings) {
  const std::string& separator = settings.separator;
  int fields_left = settings.fields;
  std::string buffer;
  // The last bytes before `read`, from where a separator could still start.
  std::string window;
  for (size_t read = 0; read < size;) {
    ASSIGN_OR_RETURN(const absl::string_view piece, Read(read, size, buffer));
    window.append(piece.data(), piece.size());
    read += piece.size();
    size_t searched = 0;
    for (size_t found = window.find(separator); found != std::string::npos;
         found = window.find(separator, searched)) {
      if (--fields_left == 0) {
        key_size = read - window.size() + found;
        return absl::OkStatus();
      }
      searched = found + separator.size();
    }
    const size_t kept =
        std::min(window.size() - searched, separator.size() - 1);
    window.erase(0, window.size() - kept);
  }
  key_size = size;
  return absl::OkStatus();
}

absl::StatusOr<bool> ComesBefore(const SortSettings& settings,
                                 const StoredLine& a, const StoredLine& b) {
  if (!settings.orders_by_bytes()) {
    ASSIGN_OR_RETURN(const std::string ours, a.ReadKey());
    ASSIGN_OR_RETURN(const std::string theirs, b.ReadKey());
    const int order = settings.comparator.Compare(ours, theirs);
    if (order != 0) return order < 0;
  }
  ASSIGN_OR_RETURN(int order, CompareParts(a, a.key_size, b, b.key_size, 0));
  if (order == 0) {
    ASSIGN_OR_RETURN(order, CompareParts(a, a.size, b, b.size, a.key_size));
  }
  return order < 0;
}

}  // namespace jobtracker
