// Streams that decode another. Each reads every member, stream or frame of its
// source, and fails if the source is damaged or cut off. `name` is for errors.

#ifndef STORAGE_CODECS_CODECS_H_
#define STORAGE_CODECS_CODECS_H_

#include <cstddef>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "storage/file_system.h"

namespace jobtracker {

// The most history that zstd or xz may need, and the largest chunk of Hadoop's.
inline constexpr int kMaxWindowLog = 27;
inline constexpr size_t kMaxChunkBytes = 64 << 20;

using CodecFactory = std::unique_ptr<InputStream>(
    std::unique_ptr<InputStream> source, std::string name);

// In stream_codecs.cc.
CodecFactory DecodeZlib, DecodeBzip2, DecodeZstd, DecodeXz, DecodeLz4Frames;
// In chunk_codecs.cc.
CodecFactory DecodeSnappyFrames, DecodeHadoopBlocks, DecodeUtf16, DecodeUtf32;

inline absl::Status CutOffError(const std::string& name) {
  return absl::DataLossError(name + ": the compressed data is cut off");
}

inline absl::Status DamagedError(absl::string_view how) {
  return absl::DataLossError(
      absl::StrCat("the compressed data is damaged (", how, ")"));
}

}  // namespace jobtracker

#endif  // STORAGE_CODECS_CODECS_H_
