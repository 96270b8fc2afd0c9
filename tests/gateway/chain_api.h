// Gonka's chain API, as its Go code behaves on the wire: the client of a node, and the receiver of
// the node's callbacks.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "common/files/proofs_file.h"
#include "common/files/round_file.h"
#include "tests/gateway/sockets.h"

namespace spherepow::testing {

// As encoding/json writes them. A missing node_id or node_count is −1.
std::string GoInit(const RoundFile& init);
std::string GoBatch(const ProofsFile& batch);

// A Batch for the Init's block, of a participant's proofs.
ProofsFile BatchFor(const RoundFile& init, std::string public_key, std::vector<Proof> proofs);

// It sends what net/http does, so no Content-Type. Paths are below /api/v1.
class GoClient {
 public:
  explicit GoClient(const Port& node, std::string segment = "")
      : node_(node), segment_(std::move(segment)) {}

  HttpReply Get(const std::string& path) const;
  HttpReply Post(const std::string& path, const std::string& body = "") const;
  HttpReply Validate(const ProofsFile& batch) const {
    return Post("/pow/validate", GoBatch(batch));
  }

  // The broker's three sequences. Each returns its calls, as "state stop pow/init/generate", and
  // ends that with "failed" where the broker would mark the node so.
  std::string RunGenerate(const RoundFile& init) const;
  std::string RunValidate(const RoundFile& init) const;
  std::string RunInference() const;

 private:
  class Sequence;

  HttpReply Send(const std::string& method, const std::string& target,
                 const std::string& body) const;

  const Port& node_;
  const std::string segment_;
};

struct ValidatedBatch {
  ProofsFile batch;  // With the recomputed distances.
  std::vector<double> received_dist;
  double r_target = 0;
  double fraud_threshold = 0;
  int64_t n_invalid = 0;
  double probability_honest = 0;
  bool fraud_detected = false;
};

// Serves /v1/poc-batches/{generated,validated}. A body that Go could not decode ends the test.
class Receiver {
 public:
  // Until then, connections are refused.
  void Listen(const TlsOptions& tls = {});
  // What it answers from now on. With 0 it hangs up.
  void AnswerWith(int status) { status_ = status; }

  std::string url(const std::string& scheme = "http") const;
  std::vector<Received> received() const { return server_->received(); }

  // Only what it acknowledged, in order.
  std::vector<ProofsFile> batches() const;
  std::vector<Proof> proofs(int64_t height) const;  // Sorted by nonce, with any repeats.
  std::vector<ValidatedBatch> verdicts() const;

 private:
  std::vector<std::string> Acknowledged(const std::string& kind) const;

  const Port port_;
  std::atomic<int> status_ = 200;
  std::optional<MockServer> server_;
};

}  // namespace spherepow::testing
