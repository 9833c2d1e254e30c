#ifndef CATALOG_FILE_ENCODER_H_
#define CATALOG_FILE_ENCODER_H_

#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "base/json.h"
#include "storage/file_system.h"

namespace jobtracker {

// How one task writes its files in a table's format.
class FileEncoder {
 public:
  virtual ~FileEncoder() = default;

  // Checks a record, and returns its bytes for a stream of Wrap. `values` has a
  // pointer for each column, which is null if the record lacks it. An error
  // names the column.
  virtual absl::StatusOr<std::string> Encode(
      std::span<const Json* const> values, bool is_first_of_file) = 0;

  // Returns the stream for a file's rows. Each write must be of whole rows, and
  // come before any of these streams is closed. It must not outlive this.
  virtual absl::StatusOr<std::unique_ptr<OutputStream>> Wrap(
      std::unique_ptr<OutputStream> file) = 0;
};

}  // namespace jobtracker

#endif  // CATALOG_FILE_ENCODER_H_
