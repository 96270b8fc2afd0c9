// The gateway's HTTP routes. They are the same routes that the chain API calls on Gonka's node
// (docs/gateway.md).
#pragma once

#include <optional>
#include <string>

#include "common/base/mutex.h"
#include "common/http/http.h"
#include "gateway/context.h"
#include "gateway/inference_node.h"
#include "gateway/prover_link.h"

namespace spherepow::gateway {

// This limit leaves room for a Batch of a million proofs.
inline constexpr size_t kMaxRequestBytes = 64 << 20;

// A route only changes the store. Other parts then do the work: ProverLink, VerifierLink, and the
// Courier, which posts the results. Every refused request is logged and counted, because the chain
// API ignores the reply to a POST, and nobody would notice otherwise. The routes are thread-safe.
class Routes {
 public:
  // `node` may be null.
  Routes(Context& context, ProverLink& prover, InferenceNode* node)
      : context_(context), prover_(prover), node_(node) {}

  HttpResponse Handle(HttpRequest request);
  // RefuseUnreadable answers a request that the server could not read.
  HttpResponse RefuseUnreadable(int status);

 private:
  struct Reply {
    HttpResponse response;
    std::optional<Refusal> refusal = {};
    std::string cause = {};
  };

  static Reply Refuse(Refusal refusal, int status, std::string_view cause);
  static Reply Refuse(const absl::Status& bad_input);
  static Reply Stored(const absl::Status& written, std::string body);
  static Reply Passed(absl::StatusOr<HttpResponse> response);
  HttpResponse Finish(const std::string& request, Reply reply);

  Reply Dispatch(HttpRequest request);
  Reply Pow(std::string_view route, std::string body);
  Reply OtherService(HttpRequest request);
  Reply Init(std::string body, ChainPhase phase);
  Reply SwitchPhase(ChainPhase phase);
  Reply Begin(const RoundFile& init, ChainPhase phase) ABSL_EXCLUSIVE_LOCKS_REQUIRED(order_mutex_);
  Reply Validate(std::string body);
  Reply StopAll();
  bool StopRound();

  std::string State();
  JsonObject PowStatus() const;

  Context& context_;
  ProverLink& prover_;
  InferenceNode* const node_;
  // The store's Order is what the chain API last asked for. A route locks this mutex before it
  // reads the Order, and unlocks the mutex after it has acted on the Order.
  Mutex order_mutex_;
};

}  // namespace spherepow::gateway
