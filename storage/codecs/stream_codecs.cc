// The codecs whose libraries take a stream in pieces of any size.

#include <bzlib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <array>
#include <span>
#include <utility>

#include "base/status.h"
#include "base/text.h"
#include "storage/codecs/codecs.h"

namespace jobtracker {
namespace {

// A codec's `Step` consumes from `in` and writes to `out`, and advances both.
enum class Outcome : uint8_t {
  kContinues,
  kMemberEnded,
  kMemberEndedButNotFile
};

absl::Status WindowTooLargeError() {
  return Invalid("it was compressed with a window over the limit of ",
                 FormatSize(int64_t{1} << kMaxWindowLog),
                 "; with --stdin raw the command can decompress it");
}

// For the libraries that copy zlib's interface.
template <typename Stream, typename Work>
auto StepWith(Stream& stream, std::span<char>& in, std::span<char>& out,
              Work work) {
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(in.data());
  stream.avail_in = in.size();
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
  stream.avail_out = out.size();
  const auto result = work();
  in = in.last(stream.avail_in);
  out = out.last(stream.avail_out);
  return result;
}

class ZlibCodec {
 public:
  ZlibCodec() {
    inflateInit2(&stream_, MAX_WBITS + kEitherHeader);
    WatchHeader();
  }
  ZlibCodec(const ZlibCodec&) = delete;
  ~ZlibCodec() { inflateEnd(&stream_); }

  absl::StatusOr<Outcome> Step(std::span<char>& in, std::span<char>& out) {
    const int result = StepWith(
        stream_, in, out, [this] { return inflate(&stream_, Z_NO_FLUSH); });
    if (result == Z_OK || result == Z_BUF_ERROR) return Outcome::kContinues;
    if (result != Z_STREAM_END) {
      return DamagedError(stream_.msg == nullptr ? zError(result)
                                                 : stream_.msg);
    }
    // bgzip marks each member, and ends a file with one that is empty.
    const bool needs_more =
        stream_.total_out > 0 && extra_[0] == 'B' && extra_[1] == 'C';
    inflateReset(&stream_);
    WatchHeader();
    return needs_more ? Outcome::kMemberEndedButNotFile : Outcome::kMemberEnded;
  }

 private:
  static constexpr int kEitherHeader = 32;

  void WatchHeader() {
    extra_ = {};
    header_ = {.extra = extra_.data(), .extra_max = sizeof(extra_)};
    inflateGetHeader(&stream_, &header_);
  }

  z_stream stream_ = {};
  gz_header header_;
  // The start of the header's extra field.
  std::array<Bytef, 2> extra_;
};

class Bzip2Codec {
 public:
  Bzip2Codec() { BZ2_bzDecompressInit(&stream_, 0, 0); }
  Bzip2Codec(const Bzip2Codec&) = delete;
  ~Bzip2Codec() { BZ2_bzDecompressEnd(&stream_); }

  absl::StatusOr<Outcome> Step(std::span<char>& in, std::span<char>& out) {
    const int result = StepWith(stream_, in, out,
                                [this] { return BZ2_bzDecompress(&stream_); });
    if (result == BZ_OK) return Outcome::kContinues;
    if (result != BZ_STREAM_END) return DamagedError("not valid bzip2");
    BZ2_bzDecompressEnd(&stream_);
    BZ2_bzDecompressInit(&stream_, 0, 0);
    return Outcome::kMemberEnded;
  }

 private:
  bz_stream stream_ = {};
};

class XzCodec {
 public:
  XzCodec() = default;
  XzCodec(const XzCodec&) = delete;
  ~XzCodec() { lzma_end(&stream_); }

  absl::StatusOr<Outcome> Step(std::span<char>& in, std::span<char>& out) {
    lzma_ret result = LZMA_OK;
    if (!std::exchange(is_in_member_, true)) {
      result = lzma_auto_decoder(&stream_, kMemory, 0);
    }
    if (result == LZMA_OK) {
      result = StepWith(stream_, in, out,
                        [this] { return lzma_code(&stream_, LZMA_RUN); });
    }
    switch (result) {
      case LZMA_OK:
      case LZMA_BUF_ERROR:
        return Outcome::kContinues;
      case LZMA_STREAM_END:
        is_in_member_ = false;
        return Outcome::kMemberEnded;
      case LZMA_MEMLIMIT_ERROR:
        return WindowTooLargeError();
      case LZMA_OPTIONS_ERROR:
        return Invalid("it uses an xz filter that liblzma ",
                       LZMA_VERSION_STRING, " does not know");
      default:
        return DamagedError("not valid xz");
    }
  }

 private:
  // The window, and the decoder's own state.
  static constexpr uint64_t kMemory = (1 << kMaxWindowLog) + (1 << 20);
  lzma_stream stream_ = {};
  bool is_in_member_ = false;
};

class ZstdCodec {
 public:
  ZstdCodec() {
    ZSTD_DCtx_setParameter(stream_.get(), ZSTD_d_windowLogMax, kMaxWindowLog);
  }

  absl::StatusOr<Outcome> Step(std::span<char>& in, std::span<char>& out) {
    ZSTD_inBuffer source = {in.data(), in.size(), 0};
    ZSTD_outBuffer target = {out.data(), out.size(), 0};
    const size_t result =
        ZSTD_decompressStream(stream_.get(), &target, &source);
    in = in.subspan(source.pos);
    out = out.subspan(target.pos);
    switch (ZSTD_getErrorCode(result)) {
      case ZSTD_error_no_error:
        return result == 0 ? Outcome::kMemberEnded : Outcome::kContinues;
      case ZSTD_error_frameParameter_windowTooLarge:
        return WindowTooLargeError();
      case ZSTD_error_dictionary_wrong:
        return Invalid(
            "it was compressed with a dictionary; with --stdin raw the command "
            "can decompress it");
      default:
        return DamagedError(ZSTD_getErrorName(result));
    }
  }

 private:
  std::unique_ptr<ZSTD_DStream, decltype(&ZSTD_freeDStream)> stream_{
      ZSTD_createDStream(), ZSTD_freeDStream};
};

class Lz4Codec {
 public:
  Lz4Codec() { LZ4F_createDecompressionContext(&context_, LZ4F_VERSION); }
  Lz4Codec(const Lz4Codec&) = delete;
  ~Lz4Codec() { LZ4F_freeDecompressionContext(context_); }

  absl::StatusOr<Outcome> Step(std::span<char>& in, std::span<char>& out) {
    size_t taken = in.size();
    size_t made = out.size();
    const size_t result = LZ4F_decompress(context_, out.data(), &made,
                                          in.data(), &taken, nullptr);
    if (LZ4F_isError(result) != 0) {
      // A frame need not say that it has a dictionary.
      return DamagedError(absl::StrCat(LZ4F_getErrorName(result),
                                       "; or it needs a dictionary"));
    }
    in = in.subspan(taken);
    out = out.subspan(made);
    return result == 0 ? Outcome::kMemberEnded : Outcome::kContinues;
  }

 private:
  LZ4F_dctx* context_ = nullptr;
};

template <typename StreamCodec>
class Decompressor final : public InputStream {
 public:
  Decompressor(std::unique_ptr<InputStream> source, std::string name)
      : source_(std::move(source)), name_(std::move(name)) {}

  absl::StatusOr<size_t> Read(char* buffer, size_t size) override {
    std::span<char> out(buffer, size);
    while (out.size() == size) {
      if (in_.empty() && !source_ended_) {
        ASSIGN_OR_RETURN(const size_t count,
                         source_->Read(buffer_.data(), buffer_.size()));
        in_ = {buffer_.data(), count};
        source_ended_ = count == 0;
      }
      // Tapes and some writers pad a file with zeros after its last member.
      while (place_ == Place::kAfterMember && !in_.empty() && in_[0] == 0) {
        in_ = in_.subspan(1);
      }
      if (place_ != Place::kInMember && in_.empty()) {
        if (!source_ended_) continue;
        if (!needs_member_) break;
        return absl::DataLossError(
            name_ + " is cut off: it lacks the end marker of bgzip");
      }
      const absl::StatusOr<Outcome> outcome = codec_.Step(in_, out);
      if (!outcome.ok()) return Annotate(name_, outcome.status());
      place_ = *outcome == Outcome::kContinues ? Place::kInMember
                                               : Place::kAfterMember;
      needs_member_ = *outcome == Outcome::kMemberEndedButNotFile;
      if (place_ == Place::kInMember && source_ended_ && out.size() == size) {
        return CutOffError(name_);
      }
    }
    return size - out.size();
  }

 private:
  enum class Place : uint8_t { kAtStart, kInMember, kAfterMember };

  const std::unique_ptr<InputStream> source_;
  const std::string name_;
  StreamCodec codec_;
  std::array<char, 64 << 10> buffer_;
  std::span<char> in_;
  bool source_ended_ = false;
  bool needs_member_ = false;
  Place place_ = Place::kAtStart;
};

}  // namespace

std::unique_ptr<InputStream> DecodeZlib(std::unique_ptr<InputStream> source,
                                        std::string name) {
  return std::make_unique<Decompressor<ZlibCodec>>(std::move(source),
                                                   std::move(name));
}

std::unique_ptr<InputStream> DecodeBzip2(std::unique_ptr<InputStream> source,
                                         std::string name) {
  return std::make_unique<Decompressor<Bzip2Codec>>(std::move(source),
                                                    std::move(name));
}

std::unique_ptr<InputStream> DecodeZstd(std::unique_ptr<InputStream> source,
                                        std::string name) {
  return std::make_unique<Decompressor<ZstdCodec>>(std::move(source),
                                                   std::move(name));
}

std::unique_ptr<InputStream> DecodeXz(std::unique_ptr<InputStream> source,
                                      std::string name) {
  return std::make_unique<Decompressor<XzCodec>>(std::move(source),
                                                 std::move(name));
}

std::unique_ptr<InputStream> DecodeLz4Frames(
    std::unique_ptr<InputStream> source, std::string name) {
  return std::make_unique<Decompressor<Lz4Codec>>(std::move(source),
                                                  std::move(name));
}

}  // namespace jobtracker
