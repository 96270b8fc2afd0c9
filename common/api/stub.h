// A Stub calls the methods of a prover or a verifier, and reads their replies into our own structs.
#pragma once

#include <memory>
#include <string>
#include <type_traits>

#include "absl/strings/str_cat.h"
#include "common/api/convert.h"
#include "common/api/host_reply.h"
#include "common/rpc/connection.h"
#include "common/rpc/grpc_call.h"
#include "spherepow/v1/prover.grpc.pb.h"
#include "spherepow/v1/verifier.grpc.pb.h"

namespace spherepow {

// AskWhatServerIs explains why a server lacks one of our methods. It checks whether the server runs
// the wrong service, for example a verifier when a prover was wanted. The returned call always ends
// with Unimplemented, and the error's message says what the server is.
StatusCall AskWhatServerIs(Connection& connection, bool wanted_prover);

// `Service` is v1::ProverService or v1::VerifierService.
template <typename Service>
class Stub {
 public:
  // `error_prefix` begins the message of every error.
  explicit Stub(std::shared_ptr<Connection> connection, std::string error_prefix = "")
      : connection_(std::move(connection)), error_prefix_(std::move(error_prefix)) {}

  // Begin calls `method`. The first overload is for a method with one reply, and takes a timeout.
  // The second is for a stream, and has no timeout. `Reply` is either the Protobuf type `Response`,
  // or the struct that FromProto converts a `Response` to. An empty `Reply` marks the end of a
  // stream. A malformed response gives DataLoss.
  template <typename Reply, typename Response, typename Request>
  Call<Reply> Begin(GrpcCall<Service, Request, Response>::Unary method, Request request,
                    absl::Duration timeout) const {
    const auto channel = connection_->Channel();
    if (!channel.ok()) return Answered<Reply>(channel.status());
    return Follow<Reply>(std::make_shared<GrpcCall<Service, Request, Response>>(
        *channel, method, std::move(request), timeout));
  }

  template <typename Reply, typename Response, typename Request>
  Call<Reply> Begin(GrpcCall<Service, Request, Response>::Streaming method, Request request) const {
    const auto channel = connection_->Channel();
    if (!channel.ok()) return Answered<Reply>(channel.status());
    return Follow<Reply>(std::make_shared<GrpcCall<Service, Request, Response>>(
        *channel, method, std::move(request)));
  }

  Connection& connection() const { return *connection_; }

 private:
  static constexpr bool kIsProver = std::is_same_v<Service, v1::ProverService>;

  template <typename Reply>
  Call<Reply> Follow(const auto& call) const {
    return [*this, call, question = StatusCall()](absl::Duration wait) mutable -> Polled<Reply> {
      if (question) return question(wait);
      auto reply = call->Poll(wait);
      if (!reply) return std::nullopt;
      if (!absl::IsUnimplemented(reply->status())) return this->template Read<Reply>(*reply);
      question = AskWhatServerIs(*connection_, kIsProver);
      return std::nullopt;
    };
  }

  template <typename Reply, typename Response>
  absl::StatusOr<Reply> Read(absl::StatusOr<GrpcReply<Response>>& reply) const {
    const absl::Status& status = reply.status();
    if (!status.ok())
      return absl::Status(status.code(),
                          absl::StrCat(error_prefix_, CleanedText(status.message())));
    if (!reply->message) return Reply();
    if constexpr (std::is_same_v<Reply, Response>) {
      return *reply->message;
    } else {
      // Only a prover's reply is cleaned. A verifier is trusted, and cleaning could cut short a
      // verdict's seed or refuse its long lists.
      const absl::Status clean = kIsProver ? CleanReply(*reply->message) : absl::OkStatus();
      absl::StatusOr<Reply> read = clean.ok() ? FromProto(*reply->message) : clean;
      if (!read.ok()) {
        return absl::DataLossError(
            absl::StrCat(error_prefix_, "its reply is malformed: ", read.status().message()));
      }
      if constexpr (std::is_same_v<Reply, ProverStatus>) read->address = reply->address;
      if constexpr (std::is_same_v<Reply, StreamReply>) (*read)->arrival = reply->arrival;
      if constexpr (std::is_same_v<Reply, WalkReply>) read->arrival = reply->arrival;
      return read;
    }
  }

  std::shared_ptr<Connection> connection_;
  std::string error_prefix_;
};

}  // namespace spherepow
