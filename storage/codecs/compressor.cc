#include "storage/codecs/compressor.h"

#include <zlib.h>
#include <zstd.h>

#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jobtracker {
namespace {

class Compressor : public OutputStream {
 public:
  explicit Compressor(std::unique_ptr<OutputStream> target)
      : target_(std::move(target)) {}

  absl::Status Write(absl::string_view bytes) final {
    while (!bytes.empty()) RETURN_IF_ERROR(Step(bytes, false).status());
    return absl::OkStatus();
  }

  absl::Status Close() final {
    absl::string_view nothing;
    for (bool has_ended = false; !has_ended;) {
      ASSIGN_OR_RETURN(has_ended, Step(nothing, true));
    }
    return target_->Close();
  }

 protected:
  // Consumes from `in`, and writes one buffer at most. Returns whether that has
  // ended the compressed data.
  virtual absl::StatusOr<bool> Step(absl::string_view& in, bool is_end) = 0;

  const std::unique_ptr<OutputStream> target_;
  std::array<char, 128 << 10> buffer_;
};

class ZlibCompressor final : public Compressor {
 public:
  ZlibCompressor(std::unique_ptr<OutputStream> target, int window_bits)
      : Compressor(std::move(target)) {
    constexpr int kDefaultMemoryLevel = 8;
    deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window_bits,
                 kDefaultMemoryLevel, Z_DEFAULT_STRATEGY);
  }
  ~ZlibCompressor() override { deflateEnd(&stream_); }

 private:
  absl::StatusOr<bool> Step(absl::string_view& in, bool is_end) override {
    // The cast is safe: zlib does not modify its input.
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(in.data()));
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<Bytef*>(buffer_.data());
    stream_.avail_out = buffer_.size();
    const int result = deflate(&stream_, is_end ? Z_FINISH : Z_NO_FLUSH);
    if (result < 0) {
      return absl::InternalError(absl::StrCat("zlib: ", zError(result)));
    }
    in.remove_prefix(in.size() - stream_.avail_in);
    RETURN_IF_ERROR(
        target_->Write({buffer_.data(), buffer_.size() - stream_.avail_out}));
    return result == Z_STREAM_END;
  }

  z_stream stream_ = {};
};

class ZstdCompressor final : public Compressor {
 public:
  explicit ZstdCompressor(std::unique_ptr<OutputStream> target)
      : Compressor(std::move(target)) {
    ZSTD_CCtx_setParameter(stream_.get(), ZSTD_c_checksumFlag, 1);
  }

 private:
  absl::StatusOr<bool> Step(absl::string_view& in, bool is_end) override {
    ZSTD_inBuffer source = {in.data(), in.size(), 0};
    ZSTD_outBuffer out = {buffer_.data(), buffer_.size(), 0};
    const size_t left = ZSTD_compressStream2(
        stream_.get(), &out, &source, is_end ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(left) != 0) {
      return absl::InternalError(
          absl::StrCat("zstd: ", ZSTD_getErrorName(left)));
    }
    in.remove_prefix(source.pos);
    RETURN_IF_ERROR(target_->Write({buffer_.data(), out.pos}));
    return is_end && left == 0;
  }

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> stream_{
      ZSTD_createCCtx(), ZSTD_freeCCtx};
};

}  // namespace

std::unique_ptr<OutputStream> CompressGzip(
    std::unique_ptr<OutputStream> target) {
  constexpr int kGzipHeader = 16;
  return std::make_unique<ZlibCompressor>(std::move(target),
                                          MAX_WBITS + kGzipHeader);
}

std::unique_ptr<OutputStream> CompressZlib(
    std::unique_ptr<OutputStream> target) {
  return std::make_unique<ZlibCompressor>(std::move(target), MAX_WBITS);
}

std::unique_ptr<OutputStream> CompressZstd(
    std::unique_ptr<OutputStream> target) {
  return std::make_unique<ZstdCompressor>(std::move(target));
}

}  // namespace jobtracker
