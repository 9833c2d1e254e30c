#ifndef SPLITMETA_SPLIT_WRITER_H_
#define SPLITMETA_SPLIT_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "splitmeta/input_split.h"

namespace jobtracker {

// Hadoop 3's default for mapreduce.job.max.split.locations.
inline constexpr int kDefaultMaxSplitLocations = 15;

// The bytes of a job's two split files.
struct SplitFiles {
  std::string split;
  std::string meta_info;
};

// Writes job.split and job.splitmetainfo as Hadoop's JobSplitWriter does.
class SplitWriter {
 public:
  // A split keeps only its first `max_locations` hosts.
  explicit SplitWriter(size_t max_locations = kDefaultMaxSplitLocations);

  void Add(const InputSplit& split, int64_t input_data_length,
           std::span<const std::string> hosts);

  SplitFiles Finish() &&;

 private:
  size_t max_locations_;
  int64_t count_ = 0;
  std::string split_file_;
  std::string meta_records_;
};

}  // namespace jobtracker

#endif  // SPLITMETA_SPLIT_WRITER_H_
