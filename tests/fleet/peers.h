// Peers runs provers and verifiers on loopback, and lets a test make them misbehave.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/api/prover_api.h"
#include "common/engine/engine.h"
#include "common/protocol/verdict.h"

namespace spherepow::testing {

// A Conduct changes what a prover streams. The Conduct is called with each update that an honest
// prover would send. The prover really sends only the updates that the Conduct passes to `send`.
// The Conduct returns OK to go on, an error to fail the stream, or EndStream() to end the stream
// normally.
using Conduct = std::function<absl::Status(ProofUpdate update, const ProofSink& send)>;

inline absl::Status EndStream() { return absl::OutOfRangeError("the conduct ends the stream"); }

absl::Status Honest(const ProofUpdate& update, const ProofSink& send);

using Answer = std::function<absl::StatusOr<Verdict>(const VerifyRequest& request)>;

// Each method starts a server and returns its address. The servers run until the Peers object is
// destroyed. The servers do not run the self-test on their devices.
class Peers {
 public:
  std::string Prover(const std::shared_ptr<Engine>& engine, Conduct conduct = Honest);
  std::string Verifier(const std::shared_ptr<Engine>& engine);
  // ScriptedVerifier starts a verifier that answers each request by calling `answer`.
  std::string ScriptedVerifier(Answer answer);
  // Silent opens a port that accepts connections but never sends anything.
  std::string Silent();
  // Down reserves a port that refuses connections.
  std::string Down();

 private:
  std::string Bind(bool listening);

  std::vector<std::shared_ptr<void>> held_;
};

// TrueProofs runs `engine` on the nonces 0 to `count` − 1, and returns those that are proofs.
std::vector<Proof> TrueProofs(const Engine& engine, const Round& round, int64_t count);

}  // namespace spherepow::testing
