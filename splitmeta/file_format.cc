#include "splitmeta/file_format.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/cord.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "base/text.h"
#include "splitmeta/writable.h"

namespace jobtracker {
namespace {

using namespace std::string_view_literals;
using enum FileFormat::Kind;

constexpr const char* kNotLinesPayload = "jobtracker/not-lines";

// NUL does not count, nor do Hive's delimiters, white space and ESC.
bool HasControlBytes(std::string_view head) {
  return std::ranges::any_of(
      head, [](uint8_t byte) { return byte >= 0x0e && byte <= 0x1a; });
}

bool HasNul(std::string_view head) { return head.find('\0') != head.npos; }

bool IsUtf8(std::string_view head) {
  // The head may end inside a character.
  constexpr size_t kLongestCharacter = 4;
  const size_t whole =
      head.size() < kHeadBytes ? head.size() : kHeadBytes - kLongestCharacter;
  return ToValidUtf8({head.data(), head.size()})
      .starts_with(head.substr(0, whole));
}

bool IsNotText(std::string_view head) {
  return HasNul(head) || HasControlBytes(head) || !IsUtf8(head);
}

// Text in any 8-bit character set has at most one of these two.
bool IsBinary(std::string_view head) {
  return HasControlBytes(head) && !IsUtf8(head);
}

bool IsBzip2(std::string_view head) {
  const std::string_view block =
      head.substr(std::min<size_t>(4, head.size()), 6);
  // The marks of a block, and of the stream's end. The file may be cut in one.
  return head.size() > 4 && absl::ascii_isdigit(head[3]) &&
         ("1AY&SY"sv.starts_with(block) ||
          "\x17\x72\x45\x38\x50\x90"sv.starts_with(block));
}

// zstd and LZ4 have the same skippable frames, and pzstd starts with one.
bool IsSkippableFrame(std::string_view head) {
  return head.size() >= 4 && (head[0] & 0xf0) == 0x50 &&
         head.substr(1, 3) == "\x2a\x4d\x18";
}

bool IsLz4AfterSkippableFrame(std::string_view head) {
  return IsSkippableFrame(head) && head.find("\x04\x22\x4d\x18") != head.npos &&
         head.find("\x04\x22\x4d\x18") < head.find("\x28\xb5\x2f\xfd");
}

bool HasZlibHeader(std::string_view head) {
  return head.size() >= 2 && (head[0] & 0x8f) == 8 &&
         (head[0] * 256 + static_cast<uint8_t>(head[1])) % 31 == 0;
}

// Text can start with two bytes that are a zlib header, such as "x^", or "x"
// and Hive's delimiter. Nearly all zlib files start with "x".
bool IsZlib(std::string_view head) {
  if (!HasZlibHeader(head)) return false;
  if (head[0] != 'x') return IsBinary(head);
  return head[1] == '\x01' ? HasControlBytes(head) || HasNul(head)
                           : IsNotText(head);
}

// Hadoop's blocks have no signature. The first gives its own length, and then
// that of its first chunk.
bool IsLikeHadoopBlocks(std::string_view head) {
  if (head == "\0\0\0\0"sv) return true;
  WritableReader reader({head.data(), head.size()});
  const int64_t block = reader.ReadInt();
  const int64_t chunk = reader.ReadInt();
  return reader.ok() && block > 0 && chunk > 0 && chunk < 1 << 24 &&
         chunk <= block + block / 6 + 32;
}

// Unlike text that merely starts with a few NULs.
bool IsHadoopBlocks(std::string_view head) {
  return IsLikeHadoopBlocks(head) && (HasControlBytes(head) || !IsUtf8(head));
}

// Text in 8 bits can start with the bytes of a byte order mark too. It shows by
// line feeds in the place of characters' high bytes, where no character is a
// line break or a space.
bool IsUtf16(std::string_view head) {
  const size_t high = head[0] == '\xff' ? 1 : 0;
  bool has_8_bit_line = false;
  for (size_t i = 2; i + 1 < head.size(); i += 2) {
    if (head[i + high] == '\0' && absl::ascii_isspace(head[i + 1 - high])) {
      return true;
    }
    has_8_bit_line |= head[i + high] == '\n';
  }
  return !has_8_bit_line;
}

bool IsUtf16WithoutMark(std::string_view head) {
  constexpr size_t kFewestBytes = 8;
  std::array<size_t, 2> nuls = {};
  for (size_t i = 0; i < head.size(); ++i) nuls[i % 2] += head[i] == 0 ? 1 : 0;
  const auto [few, many] = std::ranges::minmax(nuls);
  return head.size() >= kFewestBytes && many >= head.size() * 2 / 5 &&
         few <= head.size() / 50;
}

bool IsTar(std::string_view head) {
  constexpr size_t kAt = 257;
  return head.size() == kHeadBytes && head.substr(kAt).starts_with("ustar") &&
         HasNul(head.substr(0, kAt));
}

bool IsMp4(std::string_view head) {
  return head.size() >= 8 && head.substr(4).starts_with("ftyp");
}

bool IsPdf(std::string_view head) {
  return head.size() > 6 && absl::ascii_isdigit(head[5]) && head[6] == '.';
}

// The first row that fits a file gives its format.
struct Row {
  FileFormat format;
  // The head starts with this,
  std::string_view signature;
  // and passes this test, if there is one,
  bool (*test)(std::string_view head) = nullptr;
  // and the path ends with this.
  std::string_view suffix;
};

constexpr FileFormat kPlain = {"text", kText};
constexpr FileFormat kGzip = {"gzip", kEncoded, Codec::kZlib};
constexpr FileFormat kDeflate = {"zlib", kEncoded, Codec::kZlib};
constexpr FileFormat kBzip2 = {"bzip2", kEncoded, Codec::kBzip2};
constexpr FileFormat kZstd = {"zstd", kEncoded, Codec::kZstd};
constexpr FileFormat kXz = {"xz", kEncoded, Codec::kXz};
constexpr FileFormat kLz4 = {"LZ4", kEncoded, Codec::kLz4Frames};
constexpr FileFormat kHadoop = {"Hadoop's Snappy or LZ4", kEncoded,
                                Codec::kHadoopBlocks};
constexpr FileFormat kUtf16 = {"UTF-16", kEncoded, Codec::kUtf16};
constexpr FileFormat kUtf32 = {"UTF-32", kEncoded, Codec::kUtf32};
constexpr FileFormat kLzo = {"compressed with LZO"};
constexpr FileFormat kZip = {"a zip archive, or an Office file"};
constexpr FileFormat kTiff = {"a TIFF image"};
constexpr FileFormat kFalseMark = {"8-bit text after the mark of UTF-16",
                                   kDoubtfulText};
constexpr FileFormat kDamaged = {"damaged, or not compressed as its name says"};

constexpr auto kRows = std::to_array<Row>({
    {kGzip, "\x1f\x8b"},
    {kBzip2, "BZh", IsBzip2},
    {kZstd, "\x28\xb5\x2f\xfd"},
    {kXz, "\3757zXZ"},
    {{"LZMA", kEncoded, Codec::kXz}, "", HasNul, ".lzma"},
    {{"like LZMA", kEncoded, Codec::kXz, true}, "\x5d\0\0"sv},
    {{"lzip", kEncoded, Codec::kXz}, "LZIP\x01", HasControlBytes},
    {kLz4, "\x04\x22\x4d\x18"},
    {kLz4, "", IsLz4AfterSkippableFrame},
    {kZstd, "", IsSkippableFrame},
    {{"Snappy", kEncoded, Codec::kSnappyFrames}, "\xff\x06\0\0sNaPpY"sv},
    {kDeflate, "", IsZlib},
    {kDeflate, "", HasZlibHeader, ".deflate"},
    {kUtf32, "\xff\xfe\0\0"sv},
    {kUtf32, "\0\0\xfe\xff"sv},
    {kUtf16, "\xff\xfe", IsUtf16},
    {kUtf16, "\xfe\xff", IsUtf16},

    {{"in LZ4's legacy format (lz4 -l)"}, "\x02\x21\x4c\x18"},
    {{"in lz4-java's block format"}, "LZ4Block", HasNul},
    {{"in snappy-java's stream format"}, "\x82SNAPPY"},
    {kLzo, "\x89LZO"},
    {kLzo, "", IsLikeHadoopBlocks, ".lzo_deflate"},
    {{"compressed with compress (.Z)"}, "\x1f\x9d"},
    {{"compressed with Brotli"}, "", IsNotText, ".br"},
    {kZip, "PK\x03\x04", HasNul},
    {kZip, "PK\x05\x06", HasNul},
    {{"a 7-Zip archive"}, "7z\xbc\xaf\x27\x1c"},
    {{"a RAR archive"}, "Rar!\x1a\x07"},
    {{"a tar archive"}, "", IsTar},
    {{kParquetName}, "PAR1", HasControlBytes},
    // A writer that has crashed may leave only the signature.
    {{kParquetName},
     "PAR1",
     [](std::string_view head) { return head == "PAR1"; }},
    {{kOrcName}, "ORC", [](std::string_view head) { return head == "ORC"; }},
    {{kOrcName}, "ORC", nullptr, ".orc"},
    {{"an encrypted Parquet file"}, "PARE", HasControlBytes},
    {{kOrcName}, "ORC", HasControlBytes},
    {{"text with NULs after the letters ORC", kDoubtfulText, Codec::kNone, true,
      true},
     "ORC",
     HasNul},
    {{.name = "text after the letters ORC", .kind = kText, .may_be_orc = true},
     "ORC"},
    {{"an Avro file"}, "Obj\x01", HasControlBytes},
    {{"a SequenceFile"}, "SEQ\x06"},
    {{"an RCFile"}, "RCF\x01", HasNul},
    {{"an Arrow file"}, "ARROW1\0\0"sv},
    {{"an SQLite database"}, "SQLite format 3\0"sv},
    {{"an HDF5 file"}, "\x89HDF\r\n"},
    {{"a NumPy file"}, "\x93NUMPY"},
    {{"a BAM file"}, "BAM\x01", HasNul},
    {{"a CRAM file"}, "CRAM\x03", HasNul},
    {{"an old Office file"}, "\xd0\xcf\x11\xe0"},
    {{"a PDF file"}, "%PDF-", IsPdf},
    {{"a PNG image"}, "\x89PNG\r\n"},
    {{"a JPEG image"}, "\xff\xd8\xff"},
    {{"a GIF image"}, "GIF8", IsNotText},
    {kTiff, "II*\0"sv},
    {kTiff, "MM\0*"sv},
    {{"a WAV, AVI or WebP file"}, "RIFF", HasControlBytes},
    {{"an MP4 or HEIC file"}, "\0\0"sv, IsMp4},
    {{"a program"}, "\177ELF"},

    {kHadoop, "", IsLikeHadoopBlocks, ".snappy"},
    {kHadoop, "", IsLikeHadoopBlocks, ".lz4"},
    {{"UTF-16 with no byte order mark", kNotLines, Codec::kNone, true},
     "",
     IsUtf16WithoutMark},
    {kHadoop, "", IsHadoopBlocks},
    {{"like Hadoop's Snappy or LZ4", kEncoded, Codec::kHadoopBlocks, true},
     "",
     IsLikeHadoopBlocks},
    {{"binary data of no known format", kDoubtfulText}, "", IsBinary},
    {{"binary data, or text with NULs", kDoubtfulText, Codec::kNone, true},
     "",
     HasNul},
    {kFalseMark, "\xff\xfe"},
    {kFalseMark, "\xfe\xff"},
});

// What names promise, with the signature that such a file would start with.
constexpr auto kSuffixes = std::to_array<Row>({
    {kGzip, "\x1f\x8b", nullptr, ".gz"},
    {kDeflate, "x\x9c", nullptr, ".deflate"},
    {kBzip2, "BZh91", nullptr, ".bz2"},
    {kZstd, "\x28\xb5", nullptr, ".zst"},
    {kXz, "\xfd", nullptr, ".xz"},
    {kHadoop, "", nullptr, ".snappy"},
    {kHadoop, "\x04\x22\x4d\x18", nullptr, ".lz4"},
});

bool HasSuffix(absl::string_view path, const Row& row) {
  return absl::EndsWithIgnoreCase(path, {row.suffix.data(), row.suffix.size()});
}

const Row* PromiseOf(absl::string_view path) {
  const auto* row = std::ranges::find_if(
      kSuffixes, [path](const Row& next) { return HasSuffix(path, next); });
  return row == kSuffixes.end() ? nullptr : row;
}

}  // namespace

const FileFormat& DetectFormat(absl::string_view head, absl::string_view path) {
  const std::string_view bytes(head.data(), std::min(head.size(), kHeadBytes));
  if (bytes.empty()) return kPlain;
  const auto* row = std::ranges::find_if(kRows, [&](const Row& next) {
    return bytes.starts_with(next.signature) && HasSuffix(path, next) &&
           (next.test == nullptr || next.test(bytes));
  });
  const FileFormat& format = row == kRows.end() ? kPlain : row->format;
  const Row* promise = PromiseOf(path);
  if (!format.is_plain() || promise == nullptr) return format;
  // A download is often unpacked on its way, and keeps its name.
  const bool is_cut_off = promise->signature.starts_with(bytes);
  return IsNotText(bytes) || is_cut_off ? kDamaged : kPlain;
}

const FileFormat& FormatForJob(const FileFormat& format,
                               bool nul_ends_records) {
  return nul_ends_records && format.is_told_by_nuls ? kPlain : format;
}

const FileFormat& GuessFormat(absl::string_view path) {
  const Row* promise = PromiseOf(path);
  return promise == nullptr ? kPlain : promise->format;
}

const FileFormat* FindFormat(absl::string_view name) {
  for (const FileFormat* format : {&kPlain, &kDamaged}) {
    if (format->name == name) return format;
  }
  const auto* row = std::ranges::find(
      kRows, name, [](const Row& next) { return next.format.name; });
  return row == kRows.end() ? nullptr : &row->format;
}

std::string DescribeDoubt(const FileFormat& format) {
  return absl::StrCat("is read as lines, but holds ", format.name,
                      "; see --stdin raw and --records nul");
}

absl::Status NotLinesError(absl::string_view path, const FileFormat& format) {
  absl::Status status = Invalid(
      path, " is ", format.name, ", so it cannot be read as lines; ",
      format.is_told_by_nuls ? "if its records end in NUL, add --records nul; "
                             : "",
      format.name == kParquetName || format.name == kOrcName
          ? "--input and `files cat --rows` give its rows, if it is a file "
            "that is not compressed as a whole"
          : "--stdin raw gives the command each file's bytes as they are "
            "stored");
  status.SetPayload(kNotLinesPayload, absl::Cord());
  return status;
}

bool IsNotLines(const absl::Status& status) {
  return status.GetPayload(kNotLinesPayload).has_value();
}

}  // namespace jobtracker
