#include "catalog/text/charset.h"

#include <array>
#include <cerrno>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jobtracker {

absl::StatusOr<Transcoder> Transcoder::Open(const std::string& from,
                                            const std::string& to) {
  iconv_t handle = iconv_open(to.c_str(), from.c_str());
  if (reinterpret_cast<intptr_t>(handle) == -1) {
    return Invalid("cannot convert from ", from, " to ", to);
  }
  Transcoder transcoder;
  transcoder.handle_.reset(handle);
  return transcoder;
}

std::string Transcoder::Convert(absl::string_view text,
                                absl::string_view replacement) {
  std::string converted;
  std::array<char, 4096> buffer;
  // The cast is safe: iconv does not modify its input.
  char* in = const_cast<char*>(text.data());
  size_t left = text.size();
  // The last call, with no input, ends any shift state.
  for (bool is_last = false; !is_last;) {
    is_last = left == 0;
    char* out = buffer.data();
    size_t room = buffer.size();
    const bool is_stuck = iconv(handle_.get(), is_last ? nullptr : &in, &left,
                                &out, &room) == SIZE_MAX &&
                          errno != E2BIG;
    converted.append(buffer.data(), out);
    if (!is_stuck || is_last) continue;
    absl::StrAppend(&converted, replacement);
    ++in;
    --left;
  }
  return converted;
}

}  // namespace jobtracker
