#include "splitmeta/split_writer.h"

#include <algorithm>
#include <utility>

#include "splitmeta/split_meta_info.h"
#include "splitmeta/writable.h"

namespace jobtracker {

SplitWriter::SplitWriter(size_t max_locations)
    : max_locations_(max_locations), split_file_(kSplitMagic) {
  AppendInt(kSplitVersion, split_file_);
}

void SplitWriter::Add(const InputSplit& split, int64_t input_data_length,
                      std::span<const std::string> hosts) {
  hosts = hosts.first(std::min(hosts.size(), max_locations_));
  AppendVLong(std::ssize(hosts), meta_records_);
  for (const std::string& host : hosts) AppendText(host, meta_records_);
  AppendVLong(std::ssize(split_file_), meta_records_);
  AppendVLong(input_data_length, meta_records_);
  AppendInputSplit(split, split_file_);
  ++count_;
}

SplitFiles SplitWriter::Finish() && {
  std::string header(kMetaInfoMagic);
  AppendVLong(kMetaInfoVersion, header);
  AppendVLong(count_, header);
  meta_records_.insert(0, header);
  return {std::move(split_file_), std::move(meta_records_)};
}

}  // namespace jobtracker
