// A TCP port on which slow, idle or greedy peers cannot lock out the others. HTTP and gRPC both
// listen through it. Asio's header is slow to compile, so only the source files of those two
// servers include this header.
#pragma once

#include <boost/asio/awaitable.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "common/http/endpoint.h"

namespace spherepow {

namespace asio = boost::asio;

// One thread attends to all connections, and only that thread may touch a Connection.
class Listener {
 public:
  // When the listener has too many connections, or runs out of file descriptors, it closes one
  // connection. A connection's standing says how well it is protected from that. Among the
  // connections with the lowest standing, the listener picks the one that has been silent longest.
  // From lowest to highest, the standings are:
  // - kUnproven: the connection is new, or is an HTTP connection that is not busy.
  // - kServed: it has finished a gRPC call, and has none in progress.
  // - kInCall: a gRPC call is in progress. A lack of file descriptors never closes it.
  // - kBusy: its HTTP request is being handled. It is never closed to make room.
  // The kUnproven connections rank equal to kServed while they are at most a quarter of all
  // connections. That gives a new client the time to send its first request.
  enum class Standing { kUnproven, kServed, kInCall, kBusy };

  struct Connection {
    asio::ip::tcp::socket socket;
    std::string peer;  // The other end, as HOST:PORT.
    Standing standing = Standing::kUnproven;
    std::chrono::steady_clock::time_point last_heard = std::chrono::steady_clock::now();
    int64_t held_bytes = 0;  // The size of its unfinished requests. Hold sets this.
    int calls = 0;           // How many calls it has in progress. CountCall sets this.
  };

  struct Options {
    std::string option;  // The command-line option that gave the address. Messages name it.
    HostPort address;
    bool any_family = false;  // If true, 0.0.0.0 accepts IPv6 connections too.
    // The most bytes of unfinished requests that one connection may hold. All connections together
    // may hold four times that.
    int64_t share_bytes = 0;
    // `serve` handles one connection, which is closed when `serve` returns or throws.
    std::function<asio::awaitable<void>(Connection&)> serve;
  };

  explicit Listener(Options options) : options_(std::move(options)) {}
  // Stop throws only if memory runs out. We must call it here anyway, to join the thread.
  // NOLINTNEXTLINE(bugprone-exception-escape)
  ~Listener() { Stop(); }

  // Bind binds every address that the host name resolves to, and returns Unavailable if it can bind
  // none. Peers that connect are kept waiting until Start.
  absl::Status Bind();
  void Start();
  // Stop closes every connection that is not kBusy, and waits for the kBusy ones to finish.
  void Stop();
  void StopAccepting();

  // HandOver serves a connection by giving a copy of its descriptor to `take`, which then owns that
  // copy. The listener keeps the original, so that it can still close the connection to make room.
  static asio::awaitable<void> HandOver(Connection& connection, std::function<void(int)> take);
  // CountCall notes that a call has begun (1) or ended (-1) on a connection that was handed over.
  void CountCall(std::string peer, int change);

  // The address has the port that was really bound, even if port 0 was asked for.
  const HostPort& address() const { return options_.address; }
  asio::io_context& loop() { return loop_; }

  // Only the listener's thread may call the next two functions.
  bool stopping() const { return stopping_; }
  // Hold notes how many bytes `connection` holds now. If a limit is then exceeded (see
  // share_bytes), Hold closes the connection that holds the most.
  void Hold(Connection& connection, int64_t bytes);

 private:
  asio::awaitable<void> Accept(asio::ip::tcp::acceptor& acceptor);
  asio::awaitable<void> Serve(asio::ip::tcp::socket socket);
  void Close(Connection& connection);
  void CloseTheIdlest(Standing highest = Standing::kServed);

  Options options_;
  asio::io_context loop_;
  asio::executor_work_guard<asio::io_context::executor_type> work_{loop_.get_executor()};
  std::vector<asio::ip::tcp::acceptor> acceptors_;
  std::list<Connection> connections_;
  int64_t held_bytes_ = 0;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace spherepow
