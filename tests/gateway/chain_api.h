// These classes imitate Gonka's chain API, the Go program that tells a GPU node what to do.
// GoClient sends the chain API's requests to the node, and Receiver takes the results that the node
// posts back. An Init is a request body that defines a round, and a Batch is a body that lists
// proofs.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "common/files/proofs_file.h"
#include "common/files/round_file.h"
#include "tests/gateway/sockets.h"

namespace spherepow::testing {

// GoInit and GoBatch return the JSON exactly as Go's encoding/json writes it. A missing node_id or
// node_count is written as −1.
std::string GoInit(const RoundFile& init);
std::string GoBatch(const ProofsFile& batch);

// BatchFor returns a Batch of one participant's proofs, with the block hash and height of `init`.
ProofsFile BatchFor(const RoundFile& init, std::string public_key, std::vector<Proof> proofs);

// A GoClient sends the same headers as Go's net/http. In particular, it sends no Content-Type. A
// `path` is relative to /api/v1.
class GoClient {
 public:
  explicit GoClient(const Port& node, std::string segment = "")
      : node_(node), segment_(std::move(segment)) {}

  HttpReply Get(const std::string& path) const;
  HttpReply Post(const std::string& path, const std::string& body = "") const;
  HttpReply Validate(const ProofsFile& batch) const {
    return Post("/pow/validate", GoBatch(batch));
  }

  // Each Run method makes the calls with which the chain API switches a node to one task. The
  // method returns the paths that it called, such as "state stop pow/init/generate". The word
  // "failed" is appended if the chain API would mark the node as failed.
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
  ProofsFile batch;  // Its distances are the recomputed ones.
  std::vector<double> received_dist;
  double r_target = 0;
  double fraud_threshold = 0;
  int64_t n_invalid = 0;
  double probability_honest = 0;
  bool fraud_detected = false;
};

// A Receiver serves /v1/poc-batches/generated and /v1/poc-batches/validated. It aborts the test if
// it gets a body that Go could not decode.
class Receiver {
 public:
  // Listen starts the server. Connections are refused until Listen is called.
  void Listen(const TlsOptions& tls = {});
  // AnswerWith sets the HTTP status of later replies. With 0, the server hangs up without a reply.
  void AnswerWith(int status) { status_ = status; }

  std::string url(const std::string& scheme = "http") const;
  std::vector<Received> received() const { return server_->received(); }

  // The next three methods cover only the requests that were answered with 200. `batches` and
  // `verdicts` keep the order of arrival.
  std::vector<ProofsFile> batches() const;
  // The proofs are sorted by nonce, and duplicates are kept.
  std::vector<Proof> proofs(int64_t height) const;
  std::vector<ValidatedBatch> verdicts() const;

 private:
  std::vector<std::string> Acknowledged(const std::string& kind) const;

  const Port port_;
  std::atomic<int> status_ = 200;
  std::optional<MockServer> server_;
};

}  // namespace spherepow::testing
