#ifndef WORKER_SORT_SORTER_H_
#define WORKER_SORT_SORTER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/line_joiner.h"
#include "storage/file_system.h"
#include "worker/shuffle/segment.h"
#include "worker/sort/sort_buffer.h"
#include "worker/sort/sort_order.h"
#include "worker/sort/stored_line.h"

namespace jobtracker {

// Takes a mapper's standard output, and makes it the map's output in
// `scratch`/output. What does not fit in the sort memory is spilled in sorted
// runs, which are merged at the end.
class MapOutputSorter final : public OutputStream {
 public:
  MapOutputSorter(SortSettings settings, int32_t partitions,
                  std::string scratch, KeepAlive keep_alive);

  absl::Status Write(absl::string_view bytes) override;
  absl::Status Close() override;

  // Ends any unfinished line, and puts all further lines in this partition,
  // whatever their keys.
  absl::Status SendRestTo(int32_t partition);

  // After Close: where each partition lies.
  const std::vector<Segment>& segments() const { return segments_; }
  int64_t lines() const { return lines_; }
  // As Hadoop counts them: once for each time that they are written.
  int64_t spilled_lines() const { return lines_ * (spill_file_ ? 2 : 1); }

 private:
  // A sorted run in the spill file. There can be millions.
  struct Run {
    int64_t offset;
    int64_t size;
  };

  absl::Status AddPart(absl::string_view part, bool is_last);
  absl::Status AddLongLine();
  // Without `partition`, the line must be in memory, and goes by its key.
  absl::Status Add(const StoredLine& line, std::optional<int32_t> partition);
  absl::Status RecordRun(int32_t partition, const Segment& run);
  absl::Status Spill();

  const SortSettings settings_;
  const int32_t partitions_;
  const std::string scratch_;
  const KeepAlive keep_alive_;

  // None once the merge needs its memory.
  std::optional<SortBuffer> buffer_{std::in_place, settings_, partitions_};

  std::optional<int32_t> only_partition_;
  LineCutter cutter_;
  // A line that has yet to end: in memory while it is short, then in the file.
  std::string unfinished_;
  UniqueFd long_line_file_;
  size_t long_line_size_ = 0;

  std::optional<SegmentWriter> spill_file_;
  std::map<int32_t, std::vector<Run>> runs_;  // By partition.
  size_t run_count_ = 0;
  std::vector<Segment> segments_;
  int64_t lines_ = 0;
};

}  // namespace jobtracker

#endif  // WORKER_SORT_SORTER_H_
