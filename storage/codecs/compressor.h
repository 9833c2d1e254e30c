// Streams that compress what is written to them into `target`. Close ends the
// compressed data, and closes `target`.

#ifndef STORAGE_CODECS_COMPRESSOR_H_
#define STORAGE_CODECS_COMPRESSOR_H_

#include <memory>

#include "storage/file_system.h"

namespace jobtracker {

std::unique_ptr<OutputStream> CompressGzip(
    std::unique_ptr<OutputStream> target);
// As Hadoop's DefaultCodec does.
std::unique_ptr<OutputStream> CompressZlib(
    std::unique_ptr<OutputStream> target);
std::unique_ptr<OutputStream> CompressZstd(
    std::unique_ptr<OutputStream> target);

}  // namespace jobtracker

#endif  // STORAGE_CODECS_COMPRESSOR_H_
