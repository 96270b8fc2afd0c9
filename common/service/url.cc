#include "common/service/url.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/text.h"

namespace spherepow {

absl::StatusOr<Url> ParseUrl(std::string_view field, std::string_view text) {
  constexpr size_t kMaxUrlBytes = 2048;
  std::string_view rest = text;
  const bool https = absl::ConsumePrefix(&rest, "https://");
  const bool has_scheme = https || absl::ConsumePrefix(&rest, "http://");
  std::string authority = absl::AsciiStrToLower(rest.substr(0, rest.find('/')));
  std::string_view path = rest.substr(authority.size());
  while (path.ends_with('/')) path.remove_suffix(1);
  if (authority.ends_with(']') || authority.find(':') == std::string::npos) {
    authority += https ? ":443" : ":80";
  }
  const absl::StatusOr<HostPort> address = ParseHostPort(field, authority);
  const bool plain = std::ranges::all_of(
      rest, [](char c) { return absl::ascii_isgraph(c) && c != '?' && c != '#' && c != '\\'; });
  if (has_scheme && plain && address.ok() && address->port != 0 &&
      address->ToString() == authority && text.size() <= kMaxUrlBytes) {
    return Url{https, *address, std::string(path)};
  }
  return absl::InvalidArgumentError(absl::StrCat(
      field, " is ", Quoted(text), "; it must be http://HOST[:PORT][/PATH], or that with https"));
}

}  // namespace spherepow
