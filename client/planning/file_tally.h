#ifndef CLIENT_PLANNING_FILE_TALLY_H_
#define CLIENT_PLANNING_FILE_TALLY_H_

#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "client/planning/input_request.h"

namespace jobtracker {

// One warning for any number of files.
class FileTally {
 public:
  void Add(absl::string_view path, absl::string_view what) {
    if (count_++ == 0) first_ = absl::StrCat(path, " ", what);
  }

  void Report(const WarningSink& warn) const {
    if (count_ == 1) warn(first_);
    if (count_ > 1) {
      warn(absl::StrCat(first_, " (and ", count_ - 1, " more like it)"));
    }
  }

 private:
  int64_t count_ = 0;
  std::string first_;
};

}  // namespace jobtracker

#endif  // CLIENT_PLANNING_FILE_TALLY_H_
