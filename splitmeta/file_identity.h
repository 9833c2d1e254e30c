#ifndef SPLITMETA_FILE_IDENTITY_H_
#define SPLITMETA_FILE_IDENTITY_H_

#include <cstdint>
#include <optional>
#include <string>

#include "splitmeta/file_format.h"

namespace jobtracker {

// What planning saw of a file. It is enough to tell the file from another that
// a task finds under its name, and from itself once it has been rewritten.
struct FileIdentity {
  int64_t length = 0;
  // Zero for a copy, of which only the content is known.
  uint64_t inode = 0;
  int64_t modified_time_ns = 0;
  // The CRC-32 of this many bytes, half from the start and half from just
  // before `length`. Neither changes when the file grows.
  int32_t sample_size = 0;
  uint32_t sample_crc32 = 0;
  // Null if its head was not read. A split's record does not keep this, since a
  // task reads the head anyway.
  const FileFormat* format = nullptr;

  bool operator==(const FileIdentity&) const = default;
};

// One place where a split's file lies.
struct FileCopy {
  // Only for node:///PATH, which names no host itself.
  std::string host;
  // Nothing for a plain path that has hosts, and that planning could not see.
  std::optional<FileIdentity> identity;

  bool operator==(const FileCopy&) const = default;
};

}  // namespace jobtracker

#endif  // SPLITMETA_FILE_IDENTITY_H_
