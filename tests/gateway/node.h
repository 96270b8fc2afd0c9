// A Node runs a real prover, verifier and gateway for a test. Together they act as one GPU node of
// the Gonka network. Each process can be killed and restarted with the same port and files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "tests/gateway/chain_api.h"

namespace spherepow::testing {

// NetworkProofs holds proofs that Gonka's own code computed. A proof is a nonce (a numbered input)
// whose distance (its result) is below the round's r_target.
struct NetworkProofs {
  // `init` defines the round, with an r_target just above the largest distance in `proofs`. The
  // public key in `init` is the test node's own. The proofs belong to another participant, whose
  // key is the member `public_key`.
  RoundFile init;
  std::string public_key;
  std::vector<Proof> proofs;  // These are sorted by distance.
  std::vector<Proof> others;  // These nonces are not proofs. They are sorted by distance too.
};

// ReadNetworkProofs reads the test vectors of the model `shape`, and treats the `count` nonces with
// the smallest distances as the proofs.
NetworkProofs ReadNetworkProofs(const std::string& shape, int count, const std::string& url);

// TinyInit returns a request to start a round on the `tiny` model. About 5% of its nonces are
// proofs.
RoundFile TinyInit(int64_t height, const std::string& url);

class Node {
 public:
  // Each Start method kills the old process, if any, and waits until the new one is ready.
  absl::Status StartProver(const Arguments& options = {});
  absl::Status StartVerifier(const Arguments& options = {});
  absl::Status StartGateway(const Arguments& options = {}, const Environment& environment = {});
  absl::Status StartAll(const Arguments& gateway_options = {});

  Arguments GatewayCommand() const;

  // Metric returns one of the gateway's metrics. Leave the prefix "spherepow_gateway_" out of
  // `series`.
  double Metric(const std::string& series) const;
  bool AwaitMetric(const std::string& series, double least) const;
  // AwaitEmptyBacklog waits until the gateway has nothing left to verify or to post.
  bool AwaitEmptyBacklog() const;
  // `log` returns what the gateway has logged so far.
  std::string log() const { return gateway->process().err(); }

  // AwaitProverPhase waits until the prover's current round is in `phase`. It returns false on a
  // timeout.
  bool AwaitProverPhase(const std::string& phase) const;
  // ProverProofs returns the proofs of the prover's current round, sorted by nonce. Like the
  // gateway, ProverProofs leaves out any proof whose distance is within `margin` standard
  // deviations of r_target.
  std::vector<Proof> ProverProofs(double margin = 0.006) const;

  const TempDir files;
  const Port prover_port;
  const Port verifier_port;
  const Port gateway_port;
  const GoClient go{gateway_port};
  std::optional<ServiceProcess> prover;
  std::optional<ServiceProcess> verifier;
  std::optional<ServiceProcess> gateway;
};

}  // namespace spherepow::testing
