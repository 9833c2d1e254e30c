// What a file is, by its first bytes. Planning and tasks both ask this table.

#ifndef SPLITMETA_FILE_FORMAT_H_
#define SPLITMETA_FILE_FORMAT_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace jobtracker {

// A file's head is this many of its first bytes, or all of a shorter file.
inline constexpr size_t kHeadBytes = 512;

// How a file's bytes become its text.
enum class Codec : uint8_t {
  kNone,
  kZlib,  // With gzip's header, or with zlib's.
  kBzip2,
  kZstd,
  kXz,
  kLz4Frames,
  kSnappyFrames,
  kHadoopBlocks,  // Of Snappy or LZ4.
  kUtf16,
  kUtf32,
};

struct FileFormat {
  enum class Kind : uint8_t {
    kText,
    // It is read as text, but has bytes that text rarely has.
    kDoubtfulText,
    // Compressed, or in another character set.
    kEncoded,
    kNotLines,
  };

  // Whether its records can be read from the middle.
  bool is_plain() const {
    return kind == Kind::kText || kind == Kind::kDoubtfulText;
  }

  // Completes "the file is ...". It is unique, and DataService sends it.
  absl::string_view name;
  Kind kind = Kind::kNotLines;
  Codec codec = Codec::kNone;
  // Whether only the places of its NULs tell it from text.
  bool is_told_by_nuls = false;
  // An ORC file with no index and no compression may start as text does. Only
  // its end tells; see SettleFormat.
  bool may_be_orc = false;
};

// Of the two formats that are not lines, but whose rows a job can read.
inline constexpr absl::string_view kParquetName = "a Parquet file";
inline constexpr absl::string_view kOrcName = "an ORC file";

// The path's suffix counts only where a format has no signature, or where the
// head is neither text nor any known format.
const FileFormat& DetectFormat(absl::string_view head, absl::string_view path);

// The format as a job sees it. Where NULs end records, they tell nothing.
const FileFormat& FormatForJob(const FileFormat& format, bool nul_ends_records);

// For a file whose head cannot be read: the codec that its suffix names, or
// else text.
const FileFormat& GuessFormat(absl::string_view path);

// Null if no format has this name.
const FileFormat* FindFormat(absl::string_view name);

// The warning for a file of kDoubtfulText, after its path.
std::string DescribeDoubt(const FileFormat& format);

// Refuses a file that is not lines, and names the flags that would read it.
absl::Status NotLinesError(absl::string_view path, const FileFormat& format);
bool IsNotLines(const absl::Status& status);

}  // namespace jobtracker

#endif  // SPLITMETA_FILE_FORMAT_H_
