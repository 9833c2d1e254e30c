#include "worker/sort/sorter.h"

#include <utility>

#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"
#include "worker/sort/merger.h"

namespace jobtracker {
namespace {

constexpr size_t kLongestLineInMemory = 1 << 20;
constexpr size_t kMaxSpilledRuns = 4'000'000;
constexpr const char* kSpillFile = "spills";

}  // namespace

MapOutputSorter::MapOutputSorter(SortSettings settings, int32_t partitions,
                                 std::string scratch, KeepAlive keep_alive)
    : settings_(std::move(settings)),
      partitions_(partitions),
      scratch_(std::move(scratch)),
      keep_alive_(std::move(keep_alive)) {}

absl::Status MapOutputSorter::Write(absl::string_view bytes) {
  return cutter_.Add(bytes, [this](absl::string_view part, bool is_last) {
    return AddPart(part, is_last);
  });
}

absl::Status MapOutputSorter::SendRestTo(int32_t partition) {
  if (cutter_.is_in_line()) RETURN_IF_ERROR(AddPart("", true));
  cutter_ = LineCutter();
  only_partition_ = partition;
  return absl::OkStatus();
}

absl::Status MapOutputSorter::Close() {
  if (cutter_.is_in_line()) RETURN_IF_ERROR(AddPart("", true));
  const std::string directory = JoinPath(scratch_, kMapOutputDirectory);
  RETURN_IF_ERROR(MakeDirectories(directory));
  ASSIGN_OR_RETURN(SegmentWriter out,
                   SegmentWriter::Create(JoinPath(directory, kMapOutputFile)));
  if (spill_file_) {
    RETURN_IF_ERROR(Spill());
    RETURN_IF_ERROR(spill_file_->Flush());
    buffer_.reset();
    const std::string spills = JoinPath(scratch_, kSpillFile);
    for (int32_t partition = 0; partition < partitions_; ++partition) {
      std::vector<Segment> runs;
      for (const auto [offset, size] : runs_[partition]) {
        runs.push_back({spills, offset, size, size - kSegmentCrcBytes});
      }
      ASSIGN_OR_RETURN(
          segments_.emplace_back(),
          MergeInto(out, std::move(runs), settings_, scratch_, keep_alive_));
    }
  } else {
    ASSIGN_OR_RETURN(segments_, buffer_->WriteSorted(out));
    buffer_.reset();
  }
  RETURN_IF_ERROR(out.Flush());
  // Nothing is synced: a worker that restarts has no use for its map output.
  ASSIGN_OR_RETURN(const auto index, LocalFileSystem().Create(
                                         JoinPath(directory, kMapOutputIndex)));
  return index->Write(EncodeIndex(segments_));
}

absl::Status MapOutputSorter::AddPart(absl::string_view part, bool is_last) {
  if (long_line_size_ > 0 ||
      unfinished_.size() + part.size() > kLongestLineInMemory) {
    const std::string path = JoinPath(scratch_, "long-line");
    if (long_line_size_ == 0) {
      ASSIGN_OR_RETURN(long_line_file_,
                       OpenFile(path, O_RDWR | O_CREAT | O_TRUNC, 0600));
    }
    for (const absl::string_view bytes :
         {absl::string_view(unfinished_), part}) {
      RETURN_IF_ERROR(Annotate(path, WriteAll(long_line_file_.get(), bytes)));
      long_line_size_ += bytes.size();
    }
    unfinished_.clear();
    return is_last ? AddLongLine() : absl::OkStatus();
  }
  absl::string_view line = part;
  if (!is_last || !unfinished_.empty()) {
    line = unfinished_.append(part.data(), part.size());
  }
  if (!is_last) return absl::OkStatus();
  absl::Status status = Add({line, line.size()}, std::nullopt);
  unfinished_.clear();
  return status;
}

absl::Status MapOutputSorter::AddLongLine() {
  StoredLine line = {.size = std::exchange(long_line_size_, 0),
                     .file = long_line_file_.get()};
  RETURN_IF_ERROR(line.FindKey(settings_));
  if (!settings_.hashes_whole_key() || !settings_.orders_by_bytes()) {
    ASSIGN_OR_RETURN(const std::string key, line.ReadKey());
    return Add(line, settings_.PartitionOf(key, partitions_));
  }
  KeyHash hash;
  RETURN_IF_ERROR(
      line.ForEachPiece(line.key_size, [&](absl::string_view piece) {
        hash.Add(piece);
        return absl::OkStatus();
      }));
  return Add(line, hash.Partition(partitions_));
}

absl::Status MapOutputSorter::Add(const StoredLine& line,
                                  std::optional<int32_t> partition) {
  if (only_partition_) partition = only_partition_;
  ++lines_;
  if (!buffer_->HasRoomFor(line.size)) RETURN_IF_ERROR(Spill());
  if (buffer_->HasRoomFor(line.size)) return buffer_->Add(line, partition);
  // It is a sorted run by itself.
  if (!partition) {
    partition = settings_.PartitionOf(settings_.KeyOf(line.head), partitions_);
  }
  RETURN_IF_ERROR(line.ForEachPiece(line.size, [&](absl::string_view piece) {
    return spill_file_->Append(piece);
  }));
  RETURN_IF_ERROR(spill_file_->Append("\n"));
  return RecordRun(*partition, spill_file_->EndSegment());
}

absl::Status MapOutputSorter::RecordRun(int32_t partition, const Segment& run) {
  if (++run_count_ > kMaxSpilledRuns) {
    return Invalid("the map's output is over the limit of ", kMaxSpilledRuns,
                   " sorted runs; use smaller splits, fewer reducers or a "
                   "larger mapreduce.task.io.sort.mb");
  }
  runs_[partition].push_back({run.offset, run.size});
  return absl::OkStatus();
}

absl::Status MapOutputSorter::Spill() {
  if (!spill_file_) {
    ASSIGN_OR_RETURN(spill_file_,
                     SegmentWriter::Create(JoinPath(scratch_, kSpillFile)));
  }

  ASSIGN_OR_RETURN(const std::vector<Segment> segments,
                   buffer_->WriteSorted(*spill_file_));
  for (int32_t partition = 0; partition < partitions_; ++partition) {
    if (segments[partition].raw_size > 0) {
      RETURN_IF_ERROR(RecordRun(partition, segments[partition]));
    }
  }
  return keep_alive_();
}

}  // namespace jobtracker
