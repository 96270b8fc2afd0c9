// A callback is a request in which the gateway posts its results to a URL. This policy says where
// callbacks may go. Whoever can reach the gateway chooses a callback's URL, so that URL is never
// trusted.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/http/url.h"

namespace spherepow::gateway {

// A CallbackPolicy decides from the URL's text alone. It never looks up a host name, because DNS
// could give one answer for the check and another for the connection. So a host name is allowed
// only if the policy lists that very name. A listed range of addresses matches only URLs that have
// a numeric address.
class CallbackPolicy {
 public:
  // Parse makes a policy that allows loopback, and any host that matches one of `entries`. An entry
  // is HOST, HOST:PORT or ADDRESS/BITS.
  static absl::StatusOr<CallbackPolicy> Parse(const std::vector<std::string>& entries);

  // Check returns the parsed URL if it is allowed. The error is InvalidArgument for a malformed
  // URL, and PermissionDenied for one that is not allowed.
  absl::StatusOr<Url> Check(std::string_view url) const;

 private:
  struct Entry {
    std::string name;     // An entry has either this name, in lower case, or an address.
    std::string address;  // The address has 4 or 16 bytes, of which the first `bits` count.
    int bits = 0;
    std::optional<int> port;

    bool Matches(const HostPort& target) const;
  };

  static std::optional<Entry> ParseEntry(const std::string& text);

  std::vector<Entry> entries_;
};

}  // namespace spherepow::gateway
