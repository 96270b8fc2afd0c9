// These helpers let a test send exact bytes over a loopback connection, and limit how many
// connections the process can open.
#pragma once

#include <netinet/in.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "tests/support/process.h"

namespace spherepow::testing {

// A DescriptorLimit lowers this process's soft limit on file descriptors until the DescriptorLimit
// is destroyed.
class DescriptorLimit {
 public:
  explicit DescriptorLimit(rlim_t most) {
    getrlimit(RLIMIT_NOFILE, &before_);
    const rlimit lower = {std::min(most, before_.rlim_max), before_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &lower);
  }
  ~DescriptorLimit() { setrlimit(RLIMIT_NOFILE, &before_); }

 private:
  rlimit before_ = {};
};

class RawSocket {
 public:
  RawSocket() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const timeval timeout = absl::ToTimeval(kPatience);
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  }
  explicit RawSocket(int port) : RawSocket() { Connect(port); }
  RawSocket(const RawSocket&) = delete;
  RawSocket& operator=(const RawSocket&) = delete;
  ~RawSocket() { close(socket_); }

  bool Connect(int port) const {
    const sockaddr_in address = Loopback(port);
    return connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  }

  // Listen listens on a free port and returns its number, or −1 on an error.
  int Listen() const {
    sockaddr_in address = Loopback(0);
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    const bool bound = bind(socket_, generic, size) == 0 && listen(socket_, 1) == 0;
    return bound && getsockname(socket_, generic, &size) == 0 ? ntohs(address.sin_port) : -1;
  }

  // Accept waits for a connection. This object then stops listening, and refers to that connection.
  void Accept() {
    const int connection = accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC);
    close(socket_);
    socket_ = connection;
  }

  bool Send(std::string_view bytes) const {
    return send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
  }
  void StopSending() const { shutdown(socket_, SHUT_WR); }

  // Read returns the bytes that arrive until the peer closes the connection. If `end` is given,
  // Read returns as soon as the bytes contain `end`.
  std::string Read(std::string_view end = {}) const {
    std::string bytes;
    std::array<char, 4096> block = {};
    for (ssize_t count = 0; (end.empty() || bytes.find(end) == std::string::npos) &&
                            (count = read(socket_, block.data(), block.size())) > 0;) {
      bytes.append(block.data(), count);
    }
    return bytes;
  }

  bool IsClosedByPeer() const {
    pollfd hang_up = {socket_, POLLRDHUP, 0};
    return poll(&hang_up, 1, 0) == 1;
  }

 private:
  static sockaddr_in Loopback(int port) {
    return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  }

  int socket_;
};

}  // namespace spherepow::testing
