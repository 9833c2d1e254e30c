// Reads and changes the messages in which an ORC file describes itself, where
// Arrow has no call for that. The rows are never touched.

#ifndef COLUMNAR_ORC_METADATA_H_
#define COLUMNAR_ORC_METADATA_H_

#include <cstddef>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "jobtracker/columnar/orc.pb.h"

namespace jobtracker::columnar {

// Values of orc::Type::kind.
inline constexpr uint32_t kOrcTimestamp = 9;
inline constexpr uint32_t kOrcStruct = 12;
inline constexpr uint32_t kOrcChar = 17;
inline constexpr uint32_t kOrcInstant = 18;

// A file ends with its postscript, and one byte for that one's length.
inline constexpr size_t kLongestOrcEnding = 256;

// Fails for LZO, which Arrow offers to no one else.
absl::StatusOr<orc::StripeFooter> ParseStripeFooter(const orc::PostScript& file,
                                                    absl::string_view stored);

// Arrow reads only files whose rows are structs. This returns what, after the
// data of `stripe`, would end a file that has just that stripe, with each of
// its values in a struct. With no stripe, it ends a file of no rows.
struct OrcStripe {
  orc::Stripe place;
  orc::StripeFooter footer;
};
std::string EndingWithStructs(orc::FileTail tail,
                              std::optional<OrcStripe> stripe);

// Changes the last kLongestOrcEnding bytes of a file, so that its footer names
// the Gregorian calendar. Hive would otherwise move dates before 1582.
absl::Status AddCalendar(std::string& ending);

}  // namespace jobtracker::columnar

#endif  // COLUMNAR_ORC_METADATA_H_
