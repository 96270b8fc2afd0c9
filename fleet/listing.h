// Who takes part in an epoch or an audit, as a fleet file lists them (docs/epoch.md).
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/files/json.h"
#include "fleet/evidence.h"

namespace spherepow::fleet {

struct Listing {
  struct Prover {
    std::string address;  // HOST:PORT, or ssh://[USER@]HOST[:PORT].
    // `server_name` is the name expected in the prover's TLS certificate. If `server_name` is
    // empty, the name given on the command line applies.
    std::string server_name = {};
  };
  struct Participant {
    std::string name = {};
    // With n provers, provers[i] gets node_id i and node_count n.
    std::vector<Prover> provers = {};
    std::optional<Json> own_value = {};  // What the file gives for ListingRules::own_key.
  };
  struct Verifier : Voter {
    std::string server_name = {};
  };

  std::vector<Participant> participants;
  std::vector<Verifier> verifiers = {};    // This list may be empty.
  std::vector<std::string> warnings = {};  // Likely mistakes in the file. They are safe to print.
};

// ListingRules say how a command reads a fleet file.
struct ListingRules {
  // `own_key` is one extra JSON key that this command allows in a participant's entry, such as
  // "count". The command itself interprets that key's value.
  std::string_view own_key;
  bool needs_names = true;  // If false, a participant's default name is its first address.
  // `strict` decides how two mistakes are treated: an unknown key, and a null value for `own_key`.
  // They are errors if `strict` is true, and otherwise only warnings.
  bool strict = false;
};

// These two functions read a fleet file. In the result, every participant has a prover, and no name
// or address appears twice. A bad file gives InvalidArgument, which names the field or the line.
absl::StatusOr<Listing> ReadFleetFile(const std::string& path, const ListingRules& rules);
absl::StatusOr<Listing> ParseFleetFile(std::string bytes, const ListingRules& rules);

// ListHosts makes one participant for each address, and uses the address as its name.
absl::StatusOr<Listing> ListHosts(const std::vector<std::string>& addresses);

}  // namespace spherepow::fleet
