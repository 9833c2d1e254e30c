// Streams that decompress another. Each reads every member, stream or frame of
// its source, and fails if the source is damaged or cut off. `name` is for
// errors.

#ifndef STORAGE_DECOMPRESSOR_H_
#define STORAGE_DECOMPRESSOR_H_

#include <memory>
#include <string>

#include "storage/file_system.h"

namespace jobtracker {

// Both gzip and zlib, the format of Hadoop's .deflate files.
std::unique_ptr<InputStream> Inflate(std::unique_ptr<InputStream> source,
                                     std::string name);
std::unique_ptr<InputStream> DecompressBzip2(
    std::unique_ptr<InputStream> source, std::string name);
std::unique_ptr<InputStream> DecompressZstd(std::unique_ptr<InputStream> source,
                                            std::string name);

}  // namespace jobtracker

#endif  // STORAGE_DECOMPRESSOR_H_
