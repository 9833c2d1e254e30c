#include "worker/sort/merger.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/status.h"
#include "storage/file_system.h"
#include "worker/sort/stored_line.h"

namespace jobtracker {
namespace {

constexpr size_t kMergedBlockBytes = 64 << 10;
constexpr size_t kSmallestRead = 4 << 10;
constexpr size_t kLargestRead = 256 << 10;

// Reads one segment, a line at a time. It holds at most twice `read_size`,
// however long the lines are.
class SegmentLines {
 public:
  SegmentLines(Segment segment, UniqueFd file, size_t read_size)
      : unread_(std::move(segment)),
        file_(std::move(file)),
        read_size_(read_size),
        check_(unread_.size),
        line_offset_(unread_.offset) {}

  // False at the end.
  absl::StatusOr<bool> Advance(const SortSettings& settings) {
    size_t end = buffer_.find('\n', start_);
    // Of a long line, only the first `read_size_` bytes stay in the buffer.
    size_t dropped = 0;
    while (end == std::string::npos) {
      if (unread_.size <= 0) {
        RETURN_IF_ERROR(Annotate(unread_.path, check_.Finish()));
        return false;
      }
      buffer_.erase(0, std::exchange(start_, 0));
      const size_t searched = std::min(buffer_.size(), read_size_);
      dropped += buffer_.size() - searched;
      buffer_.resize(searched);
      RETURN_IF_ERROR(ReadMore());
      end = buffer_.find('\n', searched);
    }
    const size_t size = end - start_ + dropped;
    line_ = {.head = absl::string_view(buffer_).substr(
                 start_, dropped == 0 ? size : read_size_),
             .size = size,
             .file = file_.get(),
             .offset = line_offset_};
    line_offset_ += static_cast<int64_t>(size) + 1;
    start_ = end + 1;
    if (is_whole()) {
      line_.key_size = settings.KeyOf(line_.head).size();
    } else {
      RETURN_IF_ERROR(line_.FindKey(settings));
    }
    return true;
  }

  // Skips the repeats of a whole line that follow it in the buffer, up to about
  // `most` bytes, and returns their size. The next Advance goes on from there.
  size_t SkipRepeats(size_t most) {
    const size_t size = line_.size + 1;
    const absl::string_view rest =
        absl::string_view(buffer_).substr(start_, most);
    size_t taken = 0;
    while (rest.size() - taken >= size &&
           std::memcmp(&rest[taken], line_.head.data(), size) == 0) {
      taken += size;
    }
    start_ += taken;
    line_offset_ += static_cast<int64_t>(taken);
    return taken;
  }

  const StoredLine& line() const { return line_; }
  // Whether all of the line is in memory, and if so, that line.
  bool is_whole() const { return line_.head.size() == line_.size; }
  KeyedLine whole() const {
    return {{line_.head.data(), line_.key_size}, line_.head};
  }

 private:
  absl::Status ReadMore() {
    const size_t kept = buffer_.size();
    const size_t wanted = std::min<size_t>(read_size_, unread_.size);
    buffer_.resize(kept + wanted);
    const ssize_t count =
        pread(file_.get(), &buffer_[kept], wanted, unread_.offset);
    if (count < 0) return ErrnoError(unread_.path);
    buffer_.resize(kept +
                   check_.Take({&buffer_[kept], static_cast<size_t>(count)}));
    unread_.offset += count;
    unread_.size = count == 0 ? 0 : unread_.size - count;
    return absl::OkStatus();
  }

  Segment unread_;
  const UniqueFd file_;
  const size_t read_size_;
  SegmentCheck check_;
  std::string buffer_;
  // Where the next line starts, in the buffer and in the file.
  size_t start_ = 0;
  int64_t line_offset_;
  StoredLine line_;
};

class Merger final : public TaskInput {
 public:
  Merger(const SortSettings& settings, std::string new_separator)
      : settings_(settings), new_separator_(std::move(new_separator)) {}

  absl::Status Add(const Segment& segment) {
    ASSIGN_OR_RETURN(UniqueFd file, OpenFile(segment.path, O_RDONLY));
    total_bytes_ += static_cast<double>(segment.size);
    auto source = std::make_unique<SegmentLines>(
        segment, std::move(file),
        std::clamp(settings_.memory / settings_.merge_factor / 2, kSmallestRead,
                   kLargestRead));
    ASSIGN_OR_RETURN(const bool has_line, source->Advance(settings_));
    if (!has_line) return absl::OkStatus();
    heap_.push_back(std::move(source));
    std::ranges::push_heap(heap_, [this](const Source& a, const Source& b) {
      return IsBefore(*b, *a);
    });
    return absl::OkStatus();
  }

  absl::StatusOr<absl::string_view> Next() override {
    block_.clear();
    while (!heap_.empty() && block_.size() < kMergedBlockBytes) {
      SegmentLines& first = *heap_.front();
      if (first.is_whole() && new_separator_.empty()) {
        AppendWithRepeats(first);
      } else {
        ASSIGN_OR_RETURN(const bool has_ended, AppendPiece(first.line()));
        if (!has_ended) continue;
      }
      ++lines_;
      ASSIGN_OR_RETURN(const bool has_line, first.Advance(settings_));
      if (!has_line) {
        std::swap(heap_.front(), heap_.back());
        heap_.pop_back();
      }
      SinkFirst();
    }
    RETURN_IF_ERROR(fault_);
    merged_bytes_ += static_cast<double>(block_.size());
    return block_;
  }

  double progress() const override {
    return heap_.empty() ? 1 : std::min(merged_bytes_ / total_bytes_, 1.0);
  }
  int64_t lines() const override { return lines_; }

 private:
  using Source = std::unique_ptr<SegmentLines>;

  void AppendWithRepeats(SegmentLines& source) {
    const absl::string_view line = source.line().head;
    const size_t repeats = source.SkipRepeats(kMergedBlockBytes);
    // In the source's buffer, the line has its newline and the repeats after
    // it.
    block_.append(line.data(), line.size() + 1 + repeats);
    if (repeats > 0)
      lines_ += static_cast<int64_t>(repeats / (line.size() + 1));
  }

  // For a line that is long, or gets a new separator. Returns whether that was
  // the last piece.
  absl::StatusOr<bool> AppendPiece(const StoredLine& line) {
    const bool is_in_key = !new_separator_.empty() && !is_past_key_;
    const size_t end = is_in_key ? line.key_size : line.size;
    ASSIGN_OR_RETURN(const absl::string_view piece,
                     line.Read(sent_, end, piece_buffer_));
    block_.append(piece.data(), piece.size());
    sent_ += piece.size();
    if (sent_ < end) return false;
    is_past_key_ = is_in_key;
    if (is_in_key) {
      block_ += new_separator_;
      sent_ += settings_.separator.size();
      return false;
    }
    block_.push_back('\n');
    sent_ = 0;
    return true;
  }

  // Moves the first source down the heap, to where its present line belongs.
  void SinkFirst() {
    for (size_t at = 0, child = 1; child < heap_.size();
         at = std::exchange(child, 2 * child + 1)) {
      if (child + 1 < heap_.size() &&
          IsBefore(*heap_[child + 1], *heap_[child])) {
        ++child;
      }
      if (!IsBefore(*heap_[child], *heap_[at])) return;
      std::swap(heap_[at], heap_[child]);
    }
  }

  bool IsBefore(const SegmentLines& a, const SegmentLines& b) {
    if (a.is_whole() && b.is_whole()) {
      return settings_.ComesBefore(a.whole(), b.whole());
    }
    const absl::StatusOr<bool> is_before =
        ComesBefore(settings_, a.line(), b.line());
    fault_.Update(is_before.status());
    return is_before.value_or(false);
  }

  const SortSettings& settings_;
  const std::string new_separator_;
  // A binary heap. The source with the next line is the first.
  std::vector<Source> heap_;
  // A read error from comparing long lines.
  absl::Status fault_;
  // How much of the first source's line has been returned. A long one spans
  // blocks.
  size_t sent_ = 0;
  bool is_past_key_ = false;
  std::string piece_buffer_;
  std::string block_;
  double total_bytes_ = 0;
  double merged_bytes_ = 0;
  int64_t lines_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<TaskInput>> Merge(std::vector<Segment> segments,
                                                 const SortSettings& settings,
                                                 const std::string& scratch,
                                                 const KeepAlive& keep_alive,
                                                 std::string new_separator) {
  const size_t factor = settings.merge_factor;
  std::multimap<int64_t, Segment> by_size;
  for (Segment& segment : segments) {
    if (segment.raw_size > 0) by_size.emplace(segment.size, std::move(segment));
  }

  const std::string passes = JoinPath(scratch, "merged");
  std::optional<SegmentWriter> writer;
  while (by_size.size() > factor) {
    if (!writer) {
      RETURN_IF_ERROR(RemoveTree(passes));
      ASSIGN_OR_RETURN(writer, SegmentWriter::Create(passes));
    }
    // The first pass takes just enough for each later one to be full.
    std::vector<Segment> smallest((by_size.size() - 2) % (factor - 1) + 2);
    for (Segment& segment : smallest) {
      segment = std::move(by_size.extract(by_size.begin()).mapped());
    }
    ASSIGN_OR_RETURN(
        const Segment merged,
        MergeInto(*writer, std::move(smallest), settings, scratch, keep_alive));
    RETURN_IF_ERROR(writer->Flush());
    by_size.emplace(merged.size, merged);
  }

  auto merger = std::make_unique<Merger>(settings, std::move(new_separator));
  for (const auto& [size, segment] : by_size) {
    RETURN_IF_ERROR(merger->Add(segment));
  }
  return merger;
}

absl::StatusOr<Segment> MergeInto(SegmentWriter& out,
                                  std::vector<Segment> segments,
                                  const SortSettings& settings,
                                  const std::string& scratch,
                                  const KeepAlive& keep_alive) {
  ASSIGN_OR_RETURN(const auto lines,
                   Merge(std::move(segments), settings, scratch, keep_alive));
  while (true) {
    RETURN_IF_ERROR(keep_alive());
    ASSIGN_OR_RETURN(const absl::string_view block, lines->Next());
    if (block.empty()) return out.EndSegment();
    RETURN_IF_ERROR(out.Append(block));
  }
}

}  // namespace jobtracker
