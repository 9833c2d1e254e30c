#include "server/web/assets.h"

#include <array>
#include <utility>

#include "absl/strings/str_replace.h"

namespace jobtracker {
namespace {

constexpr auto kAssets =
    std::to_array<std::pair<absl::string_view, absl::string_view>>({
#include "server/web/assets.inc"
    });

}  // namespace

absl::string_view FindAsset(absl::string_view name) {
  for (const auto& [its_name, content] : kAssets) {
    if (its_name == name) return content;
  }
  return {};
}

std::string TimelinePage(const std::string& title, const Json& attempts) {
  // Escaping "<" keeps a name such as "</script>" from ending the script.
  const std::string data = absl::StrReplaceAll(
      ToText({{"title", title}, {"attempts", attempts}}), {{"<", "\\u003c"}});
  return absl::StrReplaceAll(FindAsset("timeline.html"),
                             {{"/*style*/", FindAsset("style.css")},
                              {"/*elements*/", FindAsset("elements.js")},
                              {"/*timeline*/", FindAsset("timeline.js")},
                              {"/*data*/", data}});
}

}  // namespace jobtracker
