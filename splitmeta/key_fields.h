// Hadoop's KeyFieldBasedComparator and KeyFieldBasedPartitioner, which order
// and spread keys by some of their fields.

#ifndef SPLITMETA_KEY_FIELDS_H_
#define SPLITMETA_KEY_FIELDS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace jobtracker {

class KeyFields {
 public:
  // One -k option. Fields and their bytes count from 1, and 0 is the last.
  struct Part {
    int first_field = 1;
    int first_byte = 1;
    int last_field = 0;
    int last_byte = 0;
    bool is_numeric = false;
    bool is_reversed = false;
  };

  // `options` are like those of sort: -n, -r and -kFIELD[.BYTE][n][r][,...].
  // An empty separator is a tab.
  static absl::StatusOr<KeyFields> Parse(absl::string_view options,
                                         absl::string_view separator);

  // Empty if there were no options.
  const std::vector<Part>& parts() const { return parts_; }

  // Negative if `a` comes first. With no options, it goes by unsigned bytes.
  int Compare(absl::string_view a, absl::string_view b) const;
  int32_t PartitionOf(absl::string_view key, int32_t partitions) const;

 private:
  // Nothing if the key ends before the part starts.
  std::optional<absl::string_view> Select(const Part& part,
                                          absl::string_view key) const;
  // npos if the key has no such field.
  size_t StartOfField(int field, absl::string_view key) const;

  std::vector<Part> parts_;
  std::string separator_ = "\t";
};

}  // namespace jobtracker

#endif  // SPLITMETA_KEY_FIELDS_H_
