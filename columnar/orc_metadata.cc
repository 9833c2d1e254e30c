#include "columnar/orc_metadata.h"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "arrow/util/compression.h"
#include "columnar/arrow_status.h"

namespace jobtracker::columnar {
namespace {

// In a compressed file, a message is a row of chunks. Each starts with three
// bytes: twice its length, plus one if it is stored as it is.
constexpr size_t kChunkHeaderBytes = 3;
constexpr uint64_t kLargestChunk = (1 << 23) - 1;

absl::StatusOr<std::string> DecompressChunk(const orc::PostScript& file,
                                            absl::string_view chunk) {
  using arrow::Compression;
  // Indexed by PostScript.compression.
  constexpr std::array kCodecs = {Compression::UNCOMPRESSED, Compression::GZIP,
                                  Compression::SNAPPY,       Compression::LZO,
                                  Compression::LZ4,          Compression::ZSTD};
  if (file.compression() >= kCodecs.size()) return Invalid("unknown codec");
  arrow::util::GZipCodecOptions options;
  options.gzip_format = arrow::util::GZipFormat::DEFLATE;
  ASSIGN_OR_RETURN(const auto codec,
                   FromArrow(arrow::util::Codec::Create(
                       kCodecs[file.compression()], options)));
  std::string plain(std::min(file.compression_block_size(), kLargestChunk), 0);
  const auto* in = reinterpret_cast<const uint8_t*>(chunk.data());
  auto* out = reinterpret_cast<uint8_t*>(plain.data());
  int64_t size = 0;
  if (codec->compression_type() == Compression::ZSTD) {
    // Its one-step call has to be told the exact size.
    ASSIGN_OR_RETURN(const auto stream, FromArrow(codec->MakeDecompressor()));
    ASSIGN_OR_RETURN(const auto result,
                     FromArrow(stream->Decompress(std::ssize(chunk), in,
                                                  std::ssize(plain), out)));
    size = result.bytes_written;
  } else {
    ASSIGN_OR_RETURN(size, FromArrow(codec->Decompress(
                               std::ssize(chunk), in, std::ssize(plain), out)));
  }
  plain.resize(size);
  return plain;
}

std::string Store(const orc::PostScript& file,
                  const google::protobuf::MessageLite& message) {
  std::string plain = message.SerializeAsString();
  if (file.compression() == 0) return plain;
  const size_t most =
      std::clamp<uint64_t>(file.compression_block_size(), 1, kLargestChunk);
  std::string stored;
  for (size_t at = 0; at < plain.size(); at += most) {
    const std::string chunk = plain.substr(at, most);
    for (size_t i = 0; i < kChunkHeaderBytes; ++i) {
      stored += static_cast<char>((chunk.size() * 2 + 1) >> (8 * i));
    }
    stored += chunk;
  }
  return stored;
}

std::string EndingOf(const orc::PostScript& postscript) {
  return postscript.SerializeAsString() +
         static_cast<char>(postscript.ByteSizeLong());
}

template <typename List>
auto& AddFirst(List& list) {
  list.Add();
  std::rotate(list.pointer_begin(), list.pointer_end() - 1, list.pointer_end());
  return *list.begin();
}

}  // namespace

absl::StatusOr<orc::StripeFooter> ParseStripeFooter(const orc::PostScript& file,
                                                    absl::string_view stored) {
  std::string plain(file.compression() == 0 ? std::exchange(stored, "") : "");
  while (stored.size() > kChunkHeaderBytes) {
    size_t header = 0;
    for (size_t i = 0; i < kChunkHeaderBytes; ++i) {
      header |= size_t{static_cast<uint8_t>(stored[i])} << (8 * i);
    }
    const absl::string_view chunk =
        stored.substr(kChunkHeaderBytes, header / 2);
    stored.remove_prefix(kChunkHeaderBytes + chunk.size());
    ASSIGN_OR_RETURN(
        const std::string piece,
        header % 2 == 1 ? std::string(chunk) : DecompressChunk(file, chunk));
    plain += piece;
  }
  orc::StripeFooter footer;
  if (stored.empty() && footer.ParseFromString(plain)) return footer;
  return absl::DataLossError("a stripe's footer cannot be parsed");
}

// The new struct is column 0, so every other column's number goes up by one.
std::string EndingWithStructs(orc::FileTail tail,
                              std::optional<OrcStripe> stripe) {
  orc::PostScript& postscript = *tail.mutable_postscript();
  orc::Footer& footer = *tail.mutable_footer();
  for (orc::Type& type : *footer.mutable_types()) {
    for (uint32_t& subtype : *type.mutable_subtypes()) ++subtype;
  }
  orc::Type& root = AddFirst(*footer.mutable_types());
  root.set_kind(kOrcStruct);
  root.add_subtypes(1);
  root.add_field_names("value");
  footer.clear_statistics();
  footer.clear_stripes();
  footer.set_rows(stripe ? stripe->place.rows() : 0);

  std::string ending;
  if (stripe) {
    for (auto& stream : *stripe->footer.mutable_streams()) {
      stream.set_column(stream.column() + 1);
    }
    AddFirst(*stripe->footer.mutable_encodings());
    ending = Store(postscript, stripe->footer);
    stripe->place.set_footer_length(ending.size());
    *footer.add_stripes() = stripe->place;
  }
  const std::string stored_footer = Store(postscript, footer);
  postscript.set_footer_length(stored_footer.size());
  postscript.set_metadata_length(0);
  return ending + stored_footer + EndingOf(postscript);
}

// The footer lies just before the postscript, and a field that is appended to a
// message becomes part of it.
absl::Status AddCalendar(std::string& ending) {
  const size_t length =
      ending.empty() ? 0 : static_cast<uint8_t>(ending.back());
  orc::PostScript postscript;
  if (length >= ending.size() || !postscript.ParseFromString(ending.substr(
                                     ending.size() - 1 - length, length))) {
    return absl::InternalError("the ORC file has no postscript");
  }
  orc::Footer more;
  more.set_calendar(orc::Footer::PROLEPTIC_GREGORIAN);
  const std::string added = Store(postscript, more);
  postscript.set_footer_length(postscript.footer_length() + added.size());
  ending.replace(ending.size() - 1 - length, ending.npos,
                 added + EndingOf(postscript));
  return absl::OkStatus();
}

}  // namespace jobtracker::columnar
