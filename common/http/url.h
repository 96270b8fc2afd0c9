// The base address of another HTTP server.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/http/endpoint.h"

namespace spherepow {

struct Url {
  bool https = false;
  HostPort address = {};  // The host is in lower case.
  std::string path = {};  // A path is empty, or starts with a slash. It never ends with a slash.

  std::string origin() const { return (https ? "https://" : "http://") + address.ToString(); }
  std::string ToString() const { return origin() + path; }
  // ToShow gives the URL for messages. It leaves out the path, which may hold a token.
  std::string ToShow() const { return origin() + (path.empty() ? "" : "/..."); }
};

// ParseUrl reads http[s]://HOST[:PORT][/PATH]. It refuses a user, query, fragment, backslash or
// space, because different programs could read different hosts from such a URL. An error is
// InvalidArgument, and names `field`.
absl::StatusOr<Url> ParseUrl(std::string_view field, std::string_view text);

}  // namespace spherepow
