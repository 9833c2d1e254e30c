#ifndef STORAGE_RANDOM_ACCESS_FILE_H_
#define STORAGE_RANDOM_ACCESS_FILE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "storage/file_system.h"

namespace jobtracker {

// A file that is read a range at a time, in any order. Nothing outside those
// ranges is fetched.
class RandomAccessFile {
 public:
  // Gives a stream for the range with this offset and length.
  using Opener = std::function<absl::StatusOr<std::unique_ptr<InputStream>>(
      int64_t, int64_t)>;

  RandomAccessFile(std::string path, int64_t length, Opener open)
      : path_(std::move(path)), length_(length), open_(std::move(open)) {}
  RandomAccessFile(FileSystem& fs, const std::string& path,
                   const FileIdentity& identity);

  const std::string& path() const { return path_; }
  int64_t length() const { return length_; }

  // Hands over all of the range in pieces, until `take` returns an error.
  absl::Status Read(int64_t offset, int64_t length,
                    absl::FunctionRef<absl::Status(std::string)> take);

 private:
  std::string path_;
  int64_t length_;
  Opener open_;
  std::unique_ptr<InputStream> stream_;
};

// For a format that `may_be_orc`: ORC if the file ends as that does.
absl::StatusOr<const FileFormat*> SettleFormat(const FileFormat& by_head,
                                               RandomAccessFile file);

}  // namespace jobtracker

#endif  // STORAGE_RANDOM_ACCESS_FILE_H_
