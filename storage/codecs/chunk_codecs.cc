// The codecs that decode a chunk at a time.

#include <iconv.h>
#include <lz4.h>
#include <snappy.h>

#include <algorithm>
#include <bit>
#include <boost/crc.hpp>
#include <boost/endian/conversion.hpp>
#include <cerrno>
#include <optional>
#include <utility>

#include "base/status.h"
#include "base/text.h"
#include "storage/codecs/codecs.h"

namespace jobtracker {
namespace {

class ChunkDecoder : public InputStream {
 public:
  ChunkDecoder(std::unique_ptr<InputStream> source, std::string name)
      : source_(std::move(source)), name_(std::move(name)) {}

  absl::StatusOr<size_t> Read(char* buffer, size_t size) final {
    while (sent_ == chunk_.size() && !has_ended_) {
      chunk_.clear();
      sent_ = 0;
      ASSIGN_OR_RETURN(const bool has_chunk, DecodeChunk(chunk_));
      has_ended_ = !has_chunk;
    }
    const size_t count = chunk_.copy(buffer, size, sent_);
    sent_ += count;
    return count;
  }

 protected:
  // False at the end. A chunk may be empty.
  virtual absl::StatusOr<bool> DecodeChunk(std::string& chunk) = 0;

  absl::StatusOr<std::string> ReadExactly(size_t size) {
    ASSIGN_OR_RETURN(std::string bytes, source_->ReadUpTo(size));
    if (bytes.size() < size) return CutOffError(name_);
    return bytes;
  }

  // Four bytes as a big-endian number, or nothing at the end.
  absl::StatusOr<std::optional<uint32_t>> ReadWord() {
    ASSIGN_OR_RETURN(const std::string bytes, source_->ReadUpTo(4));
    if (bytes.empty()) return std::nullopt;
    if (bytes.size() < 4) return CutOffError(name_);
    return boost::endian::load_big_u32(Unsigned(bytes));
  }

  absl::Status Damaged(absl::string_view how) const {
    return Annotate(name_, DamagedError(how));
  }

  static const unsigned char* Unsigned(absl::string_view bytes) {
    return reinterpret_cast<const unsigned char*>(bytes.data());
  }

  InputStream& source() { return *source_; }
  const std::string& name() const { return name_; }

 private:
  const std::unique_ptr<InputStream> source_;
  const std::string name_;
  std::string chunk_;
  size_t sent_ = 0;
  bool has_ended_ = false;
};

bool UncompressSnappy(absl::string_view in, size_t most, std::string& out) {
  size_t size = 0;
  return snappy::GetUncompressedLength(in.data(), in.size(), &size) &&
         size <= most && snappy::Uncompress(in.data(), in.size(), &out);
}

bool UncompressLz4(absl::string_view in, size_t most, std::string& out) {
  constexpr size_t kBestRatio = 255;
  out.resize(std::min(most, in.size() * kBestRatio));
  const int size =
      LZ4_decompress_safe(in.data(), out.data(), static_cast<int>(in.size()),
                          static_cast<int>(out.size()));
  out.resize(std::max(size, 0));
  return size >= 0;
}

// Snappy's framing format. A chunk starts with a byte for its type, and three
// for its length. Data starts with a checksum.
class SnappyFrames final : public ChunkDecoder {
 public:
  using ChunkDecoder::ChunkDecoder;

 private:
  static constexpr uint32_t kCompressed = 0;
  static constexpr uint32_t kStored = 1;
  static constexpr uint32_t kFirstSkippable = 0x80;
  static constexpr size_t kChecksumBytes = 4;
  static constexpr size_t kLargestChunk = 64 << 10;

  absl::StatusOr<bool> DecodeChunk(std::string& chunk) override {
    ASSIGN_OR_RETURN(const std::optional<uint32_t> header, ReadWord());
    if (!header) return false;
    const uint32_t type = *header >> 24;
    ASSIGN_OR_RETURN(const std::string body,
                     ReadExactly(boost::endian::endian_reverse(*header) >> 8));
    if (type >= kFirstSkippable) return true;
    if (type > kStored || body.size() < kChecksumBytes) {
      return Damaged("not a Snappy chunk");
    }
    const absl::string_view data =
        absl::string_view(body).substr(kChecksumBytes);
    if (type != kCompressed) {
      chunk = std::string(data);
    } else if (!UncompressSnappy(data, kLargestChunk, chunk)) {
      return Damaged("not valid Snappy");
    }
    if (MaskedCrc32c(chunk) != boost::endian::load_little_u32(Unsigned(body))) {
      return Damaged("wrong checksum");
    }
    return true;
  }

  static uint32_t MaskedCrc32c(absl::string_view bytes) {
    const uint32_t crc = boost::crc<32, 0x1edc6f41, ~0U, ~0U, true, true>(
        bytes.data(), bytes.size());
    return std::rotr(crc, 15) + 0xa282ead8;
  }
};

// Hadoop's BlockCompressorStream. A block gives its length once decoded, and is
// then chunks, each after its own length, until that many bytes have come out.
// Nothing says which codec the chunks are in, but Snappy's are strict enough
// that no other's pass for them.
class HadoopBlocks final : public ChunkDecoder {
 public:
  using ChunkDecoder::ChunkDecoder;

 private:
  absl::StatusOr<bool> DecodeChunk(std::string& chunk) override {
    ASSIGN_OR_RETURN(const std::optional<uint32_t> length, ReadWord());
    if (left_in_block_ == 0) {
      left_in_block_ = length.value_or(0);
      return length.has_value();
    }
    if (!length) return CutOffError(name());
    if (*length > kMaxChunkBytes) {
      return Damaged("or a chunk is over the limit of " +
                     FormatSize(kMaxChunkBytes));
    }
    ASSIGN_OR_RETURN(const std::string data, ReadExactly(*length));
    const size_t most = std::min(left_in_block_, kMaxChunkBytes);
    if (uncompress_ == nullptr) {
      uncompress_ = UncompressSnappy(data, most, chunk) && !chunk.empty()
                        ? UncompressSnappy
                        : UncompressLz4;
    }
    if (!uncompress_(data, most, chunk)) {
      return Damaged("Hadoop's blocks, but not valid Snappy or LZ4");
    }
    left_in_block_ -= chunk.size();
    return true;
  }

  size_t left_in_block_ = 0;
  bool (*uncompress_)(absl::string_view, size_t, std::string&) = nullptr;
};

// To UTF-8. The byte order mark decides the order, and is dropped.
class WideText final : public ChunkDecoder {
 public:
  WideText(std::unique_ptr<InputStream> source, std::string name,
           const char* charset)
      : ChunkDecoder(std::move(source), std::move(name)),
        charset_(charset),
        converter_(iconv_open("UTF-8", charset)) {}
  ~WideText() override {
    if (is_open()) iconv_close(converter_);
  }

 private:
  bool is_open() const { return reinterpret_cast<intptr_t>(converter_) != -1; }

  absl::StatusOr<bool> DecodeChunk(std::string& chunk) override {
    if (!is_open()) return Invalid(name(), ": iconv here lacks ", charset_);
    ASSIGN_OR_RETURN(const std::string more, source().ReadUpTo(64 << 10));
    if (more.empty() && unconverted_.empty()) return false;
    if (more.empty()) return Error("is cut off inside a character");
    unconverted_ += more;
    chunk.resize(2 * unconverted_.size());
    char* in = unconverted_.data();
    char* out = chunk.data();
    size_t left = unconverted_.size();
    size_t room = chunk.size();
    // EINVAL means that the last character goes on in the next chunk.
    if (iconv(converter_, &in, &left, &out, &room) == SIZE_MAX &&
        errno != EINVAL) {
      return Error("has bytes that are no character");
    }
    chunk.resize(chunk.size() - room);
    unconverted_.erase(0, unconverted_.size() - left);
    return true;
  }

  absl::Status Error(absl::string_view how) const {
    return absl::DataLossError(
        absl::StrCat(name(), " is marked as ", charset_, ", and ", how));
  }

  const char* const charset_;
  iconv_t converter_;
  std::string unconverted_;
};

}  // namespace

std::unique_ptr<InputStream> DecodeSnappyFrames(
    std::unique_ptr<InputStream> source, std::string name) {
  return std::make_unique<SnappyFrames>(std::move(source), std::move(name));
}

std::unique_ptr<InputStream> DecodeHadoopBlocks(
    std::unique_ptr<InputStream> source, std::string name) {
  return std::make_unique<HadoopBlocks>(std::move(source), std::move(name));
}

std::unique_ptr<InputStream> DecodeUtf16(std::unique_ptr<InputStream> source,
                                         std::string name) {
  return std::make_unique<WideText>(std::move(source), std::move(name),
                                    "UTF-16");
}

std::unique_ptr<InputStream> DecodeUtf32(std::unique_ptr<InputStream> source,
                                         std::string name) {
  return std::make_unique<WideText>(std::move(source), std::move(name),
                                    "UTF-32");
}

}  // namespace jobtracker
