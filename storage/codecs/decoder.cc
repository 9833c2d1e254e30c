#include "storage/codecs/decoder.h"

#include <utility>

#include "base/status.h"
#include "storage/codecs/codecs.h"

namespace jobtracker {
namespace {

// A gzip file can be made to hold itself.
constexpr int kMaxLayers = 4;

// Gives the head that has been read from a stream, and then the rest.
class Rewound final : public InputStream {
 public:
  Rewound(std::string head, std::unique_ptr<InputStream> rest)
      : head_(std::move(head)), rest_(std::move(rest)) {}

  absl::StatusOr<size_t> Read(char* buffer, size_t size) override {
    if (sent_ == head_.size()) {
      return head_.size() < kHeadBytes ? 0 : rest_->Read(buffer, size);
    }
    const size_t count = head_.copy(buffer, size, sent_);
    sent_ += count;
    return count;
  }

 private:
  const std::string head_;
  const std::unique_ptr<InputStream> rest_;
  size_t sent_ = 0;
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
    ASSIGN_OR_RETURN(std::string head, stream->ReadUpTo(kHeadBytes));
    // The name speaks only of the outermost layer.
    const FileFormat& format = FormatForJob(
        DetectFormat(head, layers == 0 ? path : ""), nul_ends_records);
    stream = std::make_unique<Rewound>(std::move(head), std::move(stream));
    if (format.is_plain())
      return DecodedFile{std::move(stream), layers, &format};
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
