#ifndef WORKER_INPUT_RANGE_OPENER_H_
#define WORKER_INPUT_RANGE_OPENER_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "jobtracker/v1/job.pb.h"
#include "splitmeta/input_split.h"
#include "storage/file_systems.h"
#include "storage/random_access_file.h"

namespace jobtracker {

// Opens the files of a map's split, and makes sure that they are the ones that
// were planned.
class RangeOpener {
 public:
  // Where the map runs.
  struct Place {
    std::string host;
    v1::Locality locality = v1::LOCALITY_NONE;
    bool is_pinned = false;
  };

  // Hears of each read: its bytes, and how long it took.
  using ReadCounter = std::function<void(int64_t, std::chrono::nanoseconds)>;

  // `keep_alive` is called as it reads or waits for a host, and can stop that.
  RangeOpener(
      FileSystems& file_systems, Place place,
      std::function<absl::Status()> keep_alive,
      ReadCounter count_read = [](int64_t, std::chrono::nanoseconds) {})
      : file_systems_(file_systems),
        place_(std::move(place)),
        keep_alive_(std::move(keep_alive)),
        count_read_(std::move(count_read)) {}

  // The range's path. For node:///PATH, that of the copy that is read first.
  std::string PathOf(const FileRange& range) const;

  // The file's bytes, from the range's start to the file's planned length. A
  // read that fails goes on at another copy, or waits a little for its host.
  // The result must not outlive this.
  absl::StatusOr<std::unique_ptr<InputStream>> Open(
      const FileRange& range) const;

  // The same, for all of the range's file and in any order.
  absl::StatusOr<RandomAccessFile> OpenForRandomAccess(
      const FileRange& range) const;

  // For a command that opens the file itself. A plain path may be missing,
  // since the command may know another way to it.
  absl::Status Check(const FileRange& range) const;

 private:
  class Input;

  // Each names its own file, with one copy.
  std::vector<FileRange> CopiesOf(const FileRange& range) const;
  absl::Status CheckUnseenFile(const FileRange& range) const;
  absl::Status Explain(const FileRange& copy, const absl::Status& error) const;

  FileSystems& file_systems_;
  const Place place_;
  const std::function<absl::Status()> keep_alive_;
  const ReadCounter count_read_;
};

// Whether a plain path holds another file on the very host that the split
// names. An attempt on another host might then find the file that was planned,
// and would succeed with the wrong one.
bool IsOtherFileOnSplitsHost(const absl::Status& status);

}  // namespace jobtracker

#endif  // WORKER_INPUT_RANGE_OPENER_H_
