// These helpers run a prover on FakeEngine devices, and compute the proofs that it should find. A
// prover tries numbered inputs (nonces) in a round, and the nonces that pass are its proofs.
#pragma once

#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "prover/prover.h"
#include "tests/support/fake_engine.h"
#include "tests/support/process.h"
#include "tests/support/status.h"

namespace spherepow {

inline void PrintTo(const Proof& proof, std::ostream* out) {
  *out << proof.nonce << ": " << ::testing::PrintToString(proof.distance);
}
inline void PrintTo(Phase phase, std::ostream* out) { *out << PhaseName(phase); }

namespace testing {

// TestRound returns a round on the `tiny` model. On a FakeEngine, a quarter of its nonces pass.
Round TestRound(const std::string& block_hash = "hash");

// FirstNonces returns a request to try the nonces 0 to `limit` − 1 of TestRound.
StartRequest FirstNonces(int64_t limit, const std::string& block_hash = "hash");

// ExpectedProofs returns the proofs that a FakeEngine without faults finds, sorted by nonce. The
// request must have a limit on its nonces.
std::vector<Proof> ExpectedProofs(const StartRequest& request);

// TestOptions returns options without the self-test, which a FakeEngine would fail. The options
// also have no timeouts, because a test could trigger one by advancing its clock.
ProverOptions TestOptions();

// OpenProver aborts the test program if the prover cannot be opened.
std::unique_ptr<Prover> OpenProver(const std::vector<std::shared_ptr<Engine>>& engines,
                                   const ProverOptions& options = TestOptions());

// Stream passes each update of the prover's stream to `sink`. It returns when the stream ends, when
// `sink` fails, or when `cancelled` returns true.
absl::Status Stream(ProverApi& prover, const StreamRequest& request, const ProofSink& sink,
                    const CancelCheck& cancelled = {});
// StreamAll reads the stream to its end, and returns all its proofs, including any duplicates.
absl::StatusOr<std::vector<Proof>> StreamAll(ProverApi& prover, const StreamRequest& request);
std::vector<Proof> ByNonce(std::vector<Proof> proofs);

// Prove starts the round, waits for its end, and returns its proofs sorted by nonce.
absl::StatusOr<std::vector<Proof>> Prove(ProverApi& prover, const StartRequest& request);

// Current returns the status of the current round, which must exist.
RoundStatus Current(ProverApi& prover);
bool WaitForPhase(ProverApi& prover, Phase phase);

}  // namespace testing
}  // namespace spherepow
