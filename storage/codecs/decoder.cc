#include "storage/codecs/decoder.h"

#include <array>
#include <utility>

#include "base/status.h"
#include "storage/codecs/codecs.h"

namespace jobtracker {
namespace {

// A gzip file can be made to hold itself.
constexpr int kMaxLayers = 4;

// A stream whose head can be looked at before it is read.
class PeekedStream final : public InputStream {
 public:
  explicit PeekedStream(std::unique_ptr<InputStream> in) : in_(std::move(in)) {}

  // Call it once, first. The result may go on past the head.
  absl::StatusOr<absl::string_view> Peek() {
    ASSIGN_OR_RETURN(const size_t size, in_->ReadAtLeast(kHeadBytes, buffer_));
    has_ended_ = size < kHeadBytes;
    return peeked_ = {buffer_.data(), size};
  }

  absl::StatusOr<size_t> Read(char* buffer, size_t size) override {
    if (peeked_.empty()) return has_ended_ ? 0 : in_->Read(buffer, size);
    const size_t count = peeked_.copy(buffer, size);
    peeked_.remove_prefix(count);
    return count;
  }

 private:
  const std::unique_ptr<InputStream> in_;
  // One read takes all of a small file.
  std::array<char, 4 << 10> buffer_;
  absl::string_view peeked_;
  bool has_ended_ = false;
};

CodecFactory* FactoryOf(Codec codec) {
  switch (codec) {
    case Codec::kZlib:
      return DecodeZlib;
    case Codec::kBzip2:
      return DecodeBzip2;
    case Codec::kZstd:
      return DecodeZstd;
    case Codec::kXz:
      return DecodeXz;
    case Codec::kLz4Frames:
      return DecodeLz4Frames;
    case Codec::kSnappyFrames:
      return DecodeSnappyFrames;
    case Codec::kHadoopBlocks:
      return DecodeHadoopBlocks;
    case Codec::kUtf16:
      return DecodeUtf16;
    case Codec::kUtf32:
      return DecodeUtf32;
    case Codec::kNone:
      break;
  }
  return nullptr;
}

}  // namespace

absl::StatusOr<DecodedFile> Decode(std::unique_ptr<InputStream> stored,
                                   const std::string& path,
                                   bool nul_ends_records) {
  std::unique_ptr<InputStream> stream = std::move(stored);
  for (int layers = 0; layers <= kMaxLayers; ++layers) {
    auto peeked = std::make_unique<PeekedStream>(std::move(stream));
    ASSIGN_OR_RETURN(const absl::string_view head, peeked->Peek());
    // The name speaks only of the outermost layer.
    const FileFormat& format = FormatForJob(
        DetectFormat(head, layers == 0 ? path : ""), nul_ends_records);
    stream = std::move(peeked);
    if (format.is_plain()) {
      return DecodedFile{std::move(stream), layers, &format};
    }
    CodecFactory* const decode = FactoryOf(format.codec);
    if (decode == nullptr) {
      return NotLinesError(layers == 0 ? path : "what is inside " + path,
                           format);
    }
    stream = decode(std::move(stream), path);
  }
  return Invalid(path, " is over the limit of ", kMaxLayers,
                 " layers of compression");
}

}  // namespace jobtracker
