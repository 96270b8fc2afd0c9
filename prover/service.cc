#include "prover/service.h"

#include "common/api/convert.h"
#include "common/base/warning.h"
#include "common/rpc/grpc_status.h"
#include "prover/journal_trees.h"
#include "spherepow/v1/prover.grpc.pb.h"

namespace spherepow {
namespace {

CancelCheck CancelledBy(const grpc::ServerContext* context) {
  return [context] { return context->IsCancelled(); };
}

// Writes a stream's replies to its client. `content` gives what a reply holds, or null at the end.
template <typename Reply>
grpc::Status Relay(const Call<Reply>& stream, const grpc::ServerContext* context, auto* writer,
                   const auto& content) {
  while (true) {
    const absl::StatusOr<Reply> reply = Await(stream, CancelledBy(context));
    if (!reply.ok() || content(*reply) == nullptr) return ToGrpc(reply.status());
    // Write waits for a slow reader, with nothing held but this call's thread.
    if (!writer->Write(ToProto(*content(*reply)))) return {grpc::CANCELLED, "the reader has gone"};
  }
}

class ProverService final : public v1::ProverService::Service {
 public:
  explicit ProverService(ProverApi& prover) : prover_(prover) {}

  grpc::Status StartRound(grpc::ServerContext*, const v1::StartRoundRequest* message,
                          v1::StartRoundResponse* reply) override {
    const absl::StatusOr<StartRequest> request = FromProto(*message);
    const auto status = request.ok() ? Await(prover_.BeginStart(*request)) : request.status();
    if (!status.ok()) return ToGrpc(status.status());
    WarnOfStraySpaces("block_hash", request->round.block_hash);
    WarnOfStraySpaces("public_key", request->round.public_key);
    *reply->mutable_status() = ToProto(*status);
    return grpc::Status::OK;
  }

  grpc::Status StopRound(grpc::ServerContext* context, const v1::StopRoundRequest* message,
                         v1::StopRoundResponse* reply) override {
    const auto status = Await(prover_.BeginStop(message->round_id()), CancelledBy(context));
    if (status.ok() && status->has_value()) *reply->mutable_status() = ToProto(**status);
    return ToGrpc(status.status());
  }

  grpc::Status GetStatus(grpc::ServerContext*, const v1::GetStatusRequest* message,
                         v1::GetStatusResponse* reply) override {
    const auto status = Await(prover_.BeginGetStatus(message->round_id()));
    if (status.ok()) *reply = ToProto(*status);
    return ToGrpc(status.status());
  }

  grpc::Status StreamProofs(grpc::ServerContext* context, const v1::StreamProofsRequest* message,
                            grpc::ServerWriter<v1::StreamProofsResponse>* writer) override {
    if (message->round_id().empty()) {
      return {grpc::INVALID_ARGUMENT, "round_id is empty; a cursor belongs to one round"};
    }
    const Call<StreamReply> stream =
        prover_.BeginStream({message->round_id(), message->cursor(), message->no_wait()});
    return Relay(stream, context, writer,
                 [](const StreamReply& reply) { return reply ? &*reply : nullptr; });
  }

  grpc::Status HoldMemory(grpc::ServerContext* context, const v1::HoldMemoryRequest* message,
                          grpc::ServerWriter<v1::HoldMemoryResponse>* writer) override {
    const absl::StatusOr<HoldRequest> request = FromProto(*message);
    if (!request.ok()) return ToGrpc(request.status());
    return Relay(prover_.BeginHoldMemory(*request), context, writer,
                 [](const HoldReply& reply) { return reply.hold_id.empty() ? nullptr : &reply; });
  }

  grpc::Status WalkMemory(grpc::ServerContext* context, const v1::WalkMemoryRequest* message,
                          grpc::ServerWriter<v1::WalkMemoryResponse>* writer) override {
    const absl::StatusOr<WalkRequest> request = FromProto(*message);
    if (!request.ok()) return ToGrpc(request.status());
    return Relay(prover_.BeginWalkMemory(*request), context, writer,
                 [](const WalkReply& reply) { return reply.cards.empty() ? nullptr : &reply; });
  }

  grpc::Status CommitProofs(grpc::ServerContext* context, const v1::CommitProofsRequest* message,
                            v1::CommitProofsResponse* reply) override {
    const auto head = trees_.Commit(message->round_id(), CancelledBy(context));
    if (head.ok()) *reply->mutable_head() = ToProto(*head);
    return ToGrpc(head.status());
  }

  grpc::Status OpenProofs(grpc::ServerContext* context, const v1::OpenProofsRequest* message,
                          v1::OpenProofsResponse* reply) override {
    const absl::StatusOr<TreeHead> head = FromProto(message->head());
    if (!head.ok()) return ToGrpc(head.status());
    const int64_t size = message->sample_size() == 0 ? kDefaultSampleSize : message->sample_size();
    const auto openings =
        trees_.Open(message->round_id(), *head, message->seed(), size, CancelledBy(context));
    if (!openings.ok()) return ToGrpc(openings.status());
    for (const Opening& opening : *openings) *reply->add_openings() = ToProto(opening);
    return grpc::Status::OK;
  }

 private:
  ProverApi& prover_;
  JournalTrees trees_{prover_};
};

}  // namespace

std::shared_ptr<grpc::Service> MakeProverService(ProverApi& prover) {
  return std::make_shared<ProverService>(prover);
}

}  // namespace spherepow
