#ifndef WORKER_COMMIT_PART_COMPRESSION_H_
#define WORKER_COMMIT_PART_COMPRESSION_H_

#include <memory>

#include "jobtracker/v1/job.pb.h"
#include "storage/codecs/compressor.h"

namespace jobtracker {

// How a job's part files are written.
struct PartCompression {
  static PartCompression Of(const v1::CommandJob& job) {
    switch (job.compression()) {
      case v1::CommandJob::COMPRESSION_GZIP:
        return {".gz", CompressGzip};
      case v1::CommandJob::COMPRESSION_ZSTD:
        return {".zst", CompressZstd};
      case v1::CommandJob::COMPRESSION_DEFLATE:
        return {".deflate", CompressZlib};
      default:
        return {"", [](std::unique_ptr<OutputStream> part) { return part; }};
    }
  }

  const char* suffix;
  std::unique_ptr<OutputStream> (*wrap)(std::unique_ptr<OutputStream>);
};

}  // namespace jobtracker

#endif  // WORKER_COMMIT_PART_COMPRESSION_H_
