// An adapter that turns a method of a generated gRPC stub into a Call.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/support/client_callback.h>

#include <deque>
#include <string>
#include <utility>

#include "absl/time/clock.h"
#include "common/base/clock.h"
#include "common/base/mutex.h"
#include "common/rpc/call.h"
#include "common/rpc/grpc_status.h"

namespace spherepow {

// The generated methods of a service, such as MethodsOf<v1::ProverService>::GetStatus.
template <typename Service>
using MethodsOf = Service::StubInterface::async_interface;

template <typename Response>
struct GrpcReply {
  std::optional<Response> message;  // There is no message at the end of a stream.
  std::string address;              // The server's address, as gRPC writes it.
  absl::Time arrival;               // When the message came, on RealClock.
};

// A GrpcCall is one call, which is never retried. If it finds no server, it ends with Unavailable.
// gRPC's threads parse each response, and Poll returns the responses one at a time, as polling a
// Call does.
template <typename Service, typename Request, typename Response>
class GrpcCall final : public grpc::ClientReadReactor<Response> {
 public:
  using Unary = void (MethodsOf<Service>::*)(grpc::ClientContext*, const Request*, Response*,
                                             std::function<void(grpc::Status)>);
  using Streaming = void (MethodsOf<Service>::*)(grpc::ClientContext*, const Request*,
                                                 grpc::ClientReadReactor<Response>*);

  // This constructor begins a call that has one response. The server is told of `timeout`.
  GrpcCall(const std::shared_ptr<grpc::Channel>& channel, Unary method, Request request,
           absl::Duration timeout)
      : request_(std::move(request)) {
    context_.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
    typename Service::Stub stub(channel);
    (stub.async()->*method)(&context_, &request_, &response_, [this](const grpc::Status& status) {
      OnReadDone(status.ok());
      OnDone(status);
    });
  }

  // This constructor begins a stream, which has no timeout.
  GrpcCall(const std::shared_ptr<grpc::Channel>& channel, Streaming method, Request request)
      : request_(std::move(request)), held_(true) {
    typename Service::Stub stub(channel);
    (stub.async()->*method)(&context_, &request_, this);
    ReadNext();
    this->AddHold();  // A gRPC "hold" keeps the call open while reading is paused.
    this->StartCall();
  }

  ~GrpcCall() override {
    context_.TryCancel();
    if (DropHold()) this->RemoveHold();
    const MutexLock lock(mutex_);
    while (!end_) changed_.Wait(mutex_);
  }

  Polled<GrpcReply<Response>> Poll(absl::Duration wait) {
    GrpcReply<Response> reply;
    bool resume = false;
    {
      const MutexLock lock(mutex_);
      if (unread_.empty() && !end_ && wait > absl::ZeroDuration()) changed_.WaitFor(mutex_, wait);
      if (unread_.empty() && end_ && end_->ok()) return reply;
      if (unread_.empty()) return end_;
      reply = std::move(unread_.front().first);
      unread_bytes_ -= unread_.front().second;
      unread_.pop_front();
      resume = unread_bytes_ < kMostUnreadBytes && std::exchange(paused_, false);
    }
    if (resume) ReadNext();
    reply.address = context_.peer();
    return reply;
  }

 private:
  // A stream's messages are read as they come, without waiting for Poll. So each message's time of
  // arrival is right even if Poll is called late. Once this many bytes are waiting for Poll,
  // reading pauses, and flow control makes the sender wait.
  static constexpr size_t kMostUnreadBytes = 1 << 20;

  // gRPC's read fails in the same way at a stream's end and at a message that does not parse. To
  // tell the two cases apart, we add a dummy Protobuf field to the response before each read. kMark
  // is that field's number. Parsing clears that field, even if the parsing fails. So if the field
  // is still there after a failed read, the stream has ended.
  static constexpr int kMark = 1 << 28;

  void ReadNext() {
    response_.mutable_unknown_fields()->AddVarint(kMark, 0);
    this->StartRead(&response_);
  }

  bool HasMark() const {
    return !response_.unknown_fields().empty() &&
           response_.unknown_fields().field(0).number() == kMark;
  }

  // The hold that a stream's constructor adds must be removed exactly once. So DropHold returns
  // true only once, and the caller that gets true must call RemoveHold.
  bool DropHold() {
    const MutexLock lock(mutex_);
    return std::exchange(held_, false);
  }

  void OnReadDone(bool ok) override {
    if (!ok) {
      if (!DropHold()) return;
      malformed_ = !HasMark();
      if (malformed_) context_.TryCancel();
      this->RemoveHold();
      return;
    }
    const absl::Time arrival = RealClock().Now();
    const size_t bytes = response_.SpaceUsedLong();
    bool read_on = false;
    {
      const MutexLock lock(mutex_);
      unread_.emplace_back(GrpcReply<Response>{std::exchange(response_, {}), "", arrival}, bytes);
      unread_bytes_ += bytes;
      paused_ = held_ && unread_bytes_ >= kMostUnreadBytes;
      read_on = held_ && !paused_;
      changed_.NotifyAll();
    }
    if (read_on) ReadNext();
  }

  void OnDone(const grpc::Status& status) override {
    const MutexLock lock(mutex_);
    end_ = malformed_ ? absl::DataLossError(kUnparsableReply) : FromGrpc(status);
    changed_.NotifyAll();
  }

  const Request request_;
  grpc::ClientContext context_;
  Response response_;
  bool malformed_ = false;  // OnReadDone sets this, before gRPC can call OnDone.
  Mutex mutex_;
  CondVar changed_;
  bool held_ ABSL_GUARDED_BY(mutex_) = false;    // True from AddHold until DropHold.
  bool paused_ ABSL_GUARDED_BY(mutex_) = false;  // True while no read is in progress.
  // Each unread reply is kept with its size in bytes.
  std::deque<std::pair<GrpcReply<Response>, size_t>> unread_ ABSL_GUARDED_BY(mutex_);
  size_t unread_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  std::optional<absl::Status> end_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace spherepow
