// The provers and verifiers of a run, and the connections to them.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "common/api/prover_api.h"
#include "common/api/verifier_api.h"
#include "common/http/endpoint.h"
#include "fleet/listing.h"
#include "fleet/ssh/options.h"

namespace spherepow::fleet {

namespace ssh {
class Dialer;
struct Setup;
}  // namespace ssh

// A Link is the connection to one prover. The Link owns `way`, which is any object that the
// connection depends on, such as a server in this process or a login over SSH. The Link's address
// is the prover's address as the user wrote it. Use a Link from one thread only.
class Link {
 public:
  Link(std::string address, std::shared_ptr<ProverApi> prover, std::shared_ptr<void> way = {})
      : way_(std::move(way)), address_(std::move(address)), prover_(std::move(prover)) {}

  // Open begins to connect over gRPC. `client` gives the TLS options.
  static absl::StatusOr<std::shared_ptr<Link>> Open(const Listing::Prover& prover,
                                                    ClientOptions client,
                                                    std::shared_ptr<void> way = {});

  // OpenSsh begins to log in to an ssh:// address, and to start a prover there.
  static absl::StatusOr<std::shared_ptr<Link>> OpenSsh(const Listing::Prover& prover,
                                                       std::shared_ptr<ssh::Setup> setup);

  // The dialer is null unless the link goes over SSH.
  ssh::Dialer* dialer() const { return dialer_.get(); }

  // `trouble` says why a link over SSH has no running prover now, in words that are safe to print.
  // It returns OK if the prover is running, or if the link does not use SSH. FailedPrecondition
  // means that we cannot log in or run there, though the host itself may be healthy.
  absl::Status trouble() const;

  const std::string& address() const { return address_; }
  ProverApi& prover() const { return *prover_; }

  // `id` returns the id that the prover last reported, or an empty string.
  const std::string& id() const { return id_; }

  // Admit checks that `found` has the same prover id as the previous status on this link. If the id
  // has changed, we may be connected to somebody else's machine. Admit then fails, so that the
  // caller looks the host name up again. Admit also forgets the old id, so its next call accepts
  // any id. Admit can be used as a ProverCheck.
  absl::Status Admit(const ProverStatus& found);

 private:
  std::shared_ptr<void> way_;  // `way_` is declared first, so that it outlives `prover_`.
  std::string address_;
  std::shared_ptr<ProverApi> prover_;
  std::string id_;
  std::shared_ptr<ssh::Dialer> dialer_;
};

struct Participant {
  std::string name;
  std::vector<std::shared_ptr<Link>> links;  // One link for each of the participant's provers.
};

// A Panel is the group of verifiers that vote. They may be remote, or in this process.
struct Panel {
  void Add(Voter voter, std::shared_ptr<VerifierApi> client) {
    voters.push_back(std::move(voter));
    clients.push_back(std::move(client));
  }

  std::vector<Voter> voters;
  std::vector<std::shared_ptr<VerifierApi>> clients;
};

struct Fleet {
  std::vector<Participant> participants;
  Panel panel = {};
};

// Connect begins to connect to every listed prover and verifier. `client` gives the TLS options of
// every connection that does not go over SSH.
absl::StatusOr<Fleet> Connect(const Listing& listing, const ClientOptions& client,
                              const ssh::Options& over_ssh = {});

}  // namespace spherepow::fleet
