#ifndef SERVER_WEB_ASSETS_H_
#define SERVER_WEB_ASSETS_H_

#include <string>

#include "absl/strings/string_view.h"
#include "base/json.h"

namespace jobtracker {

// A file of server/web/assets/, which is built into the program. Empty if there
// is none.
absl::string_view FindAsset(absl::string_view name);

// A self-contained HTML page that draws `attempts`, which are in the form that
// timeline.js takes.
std::string TimelinePage(const std::string& title, const Json& attempts);

}  // namespace jobtracker

#endif  // SERVER_WEB_ASSETS_H_
