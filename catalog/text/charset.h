#ifndef CATALOG_TEXT_CHARSET_H_
#define CATALOG_TEXT_CHARSET_H_

#include <iconv.h>

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace jobtracker {

// Converts text between two character sets.
class Transcoder {
 public:
  static absl::StatusOr<Transcoder> Open(const std::string& from,
                                         const std::string& to);

  // Writes `replacement` in place of each byte that cannot be converted.
  std::string Convert(absl::string_view text, absl::string_view replacement);

 private:
  struct Close {
    void operator()(iconv_t handle) const { iconv_close(handle); }
  };

  std::unique_ptr<void, Close> handle_;
};

}  // namespace jobtracker

#endif  // CATALOG_TEXT_CHARSET_H_
