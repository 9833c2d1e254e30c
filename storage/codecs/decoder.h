#ifndef STORAGE_CODECS_DECODER_H_
#define STORAGE_CODECS_DECODER_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "splitmeta/file_format.h"
#include "storage/file_system.h"

namespace jobtracker {

struct DecodedFile {
  std::unique_ptr<InputStream> text;
  // How many layers were taken off. With none, the text is the stored bytes.
  int layers = 0;
  // Of the text itself.
  const FileFormat* format = nullptr;
};

// Takes off each layer of encoding that the bytes show, as for UTF-16 in gzip.
// `stored` is at the file's start. It fails with NotLinesError if the file, or
// what is inside it, is not lines.
absl::StatusOr<DecodedFile> Decode(std::unique_ptr<InputStream> stored,
                                   const std::string& path,
                                   bool nul_ends_records = false);

}  // namespace jobtracker

#endif  // STORAGE_CODECS_DECODER_H_
