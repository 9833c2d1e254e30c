#include "storage/decompressor.h"

#include <bzlib.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "base/status.h"

namespace jobtracker {
namespace {

// A codec's `Step` consumes from `in` and writes to `out`, and advances both.
enum class Outcome : uint8_t { kContinues, kMemberEnded, kDamaged };

class ZlibCodec {
 public:
  ZlibCodec() { inflateInit2(&stream_, MAX_WBITS + kEitherHeader); }
  ZlibCodec(const ZlibCodec&) = delete;
  ~ZlibCodec() { inflateEnd(&stream_); }

  Outcome Step(std::span<char>& in, std::span<char>& out) {
    stream_.next_in = reinterpret_cast<Bytef*>(in.data());
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = out.size();
    const int result = inflate(&stream_, Z_NO_FLUSH);
    in = in.last(stream_.avail_in);
    out = out.last(stream_.avail_out);
    if (result == Z_OK || result == Z_BUF_ERROR) return Outcome::kContinues;
    if (result != Z_STREAM_END) return Outcome::kDamaged;
    inflateReset(&stream_);
    return Outcome::kMemberEnded;
  }

 private:
  static constexpr int kEitherHeader = 32;
  z_stream stream_ = {};
};

class Bzip2Codec {
 public:
  Bzip2Codec() { BZ2_bzDecompressInit(&stream_, 0, 0); }
  Bzip2Codec(const Bzip2Codec&) = delete;
  ~Bzip2Codec() { BZ2_bzDecompressEnd(&stream_); }

  Outcome Step(std::span<char>& in, std::span<char>& out) {
    stream_.next_in = in.data();
    stream_.avail_in = in.size();
    stream_.next_out = out.data();
    stream_.avail_out = out.size();
    const int result = BZ2_bzDecompress(&stream_);
    in = in.last(stream_.avail_in);
    out = out.last(stream_.avail_out);
    if (result == BZ_OK) return Outcome::kContinues;
    if (result != BZ_STREAM_END) return Outcome::kDamaged;
    BZ2_bzDecompressEnd(&stream_);
    BZ2_bzDecompressInit(&stream_, 0, 0);
    return Outcome::kMemberEnded;
  }

 private:
  bz_stream stream_ = {};
};

class ZstdCodec {
 public:
  Outcome Step(std::span<char>& in, std::span<char>& out) {
    ZSTD_inBuffer source = {in.data(), in.size(), 0};
    ZSTD_outBuffer target = {out.data(), out.size(), 0};
    const size_t result =
        ZSTD_decompressStream(stream_.get(), &target, &source);
    in = in.subspan(source.pos);
    out = out.subspan(target.pos);
    if (ZSTD_isError(result) != 0) return Outcome::kDamaged;
    return result == 0 ? Outcome::kMemberEnded : Outcome::kContinues;
  }

 private:
  std::unique_ptr<ZSTD_DStream, decltype(&ZSTD_freeDStream)> stream_{
      ZSTD_createDStream(), ZSTD_freeDStream};
};

template <typename Codec>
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
        if (source_ended_) break;
        continue;
      }
      const Outcome outcome = codec_.Step(in_, out);
      if (outcome == Outcome::kDamaged) {
        return absl::DataLossError(absl::StrCat(
            name_, ": damaged, or not compressed as its name says"));
      }
      place_ = outcome == Outcome::kContinues ? Place::kInMember
                                              : Place::kAfterMember;
      if (place_ == Place::kInMember && source_ended_ && out.size() == size) {
        return absl::DataLossError(
            absl::StrCat(name_, ": the compressed data is cut off"));
      }
    }
    return size - out.size();
  }

 private:
  enum class Place : uint8_t { kAtStart, kInMember, kAfterMember };

  const std::unique_ptr<InputStream> source_;
  const std::string name_;
  Codec codec_;
  std::vector<char> buffer_ = std::vector<char>(64 << 10);
  std::span<char> in_;
  bool source_ended_ = false;
  Place place_ = Place::kAtStart;
};

}  // namespace

std::unique_ptr<InputStream> Inflate(std::unique_ptr<InputStream> source,
                                     std::string name) {
  return std::make_unique<Decompressor<ZlibCodec>>(std::move(source),
                                                   std::move(name));
}

std::unique_ptr<InputStream> DecompressBzip2(
    std::unique_ptr<InputStream> source, std::string name) {
  return std::make_unique<Decompressor<Bzip2Codec>>(std::move(source),
                                                    std::move(name));
}

std::unique_ptr<InputStream> DecompressZstd(std::unique_ptr<InputStream> source,
                                            std::string name) {
  return std::make_unique<Decompressor<ZstdCodec>>(std::move(source),
                                                   std::move(name));
}

}  // namespace jobtracker
