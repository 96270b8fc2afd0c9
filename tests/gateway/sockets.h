// These are a small HTTP client and a small HTTP server, for tests on loopback. They use plain
// sockets, so that a test controls every byte, and the gateway's HTTP library is not tested against
// itself.
#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "common/http/endpoint.h"
#include "tests/support/process.h"

namespace spherepow::testing {

// A Port reserves a port number for the test. Connections to the port are refused unless a server
// is listening there.
class Port {
 public:
  Port();
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;
  ~Port();

  int number() const { return number_; }
  std::string address() const { return "127.0.0.1:" + std::to_string(number_); }

 private:
  int socket_;
  int number_;
};

// Exchange sends `bytes` to the port, and reads one reply.
HttpReply Exchange(const Port& port, const std::string& bytes);

struct Received {
  std::string line;  // This is the method and the path, such as "POST /generated".
  std::string head;  // This is all the text before the body.
  std::string body;
  int status = 0;  // The server answered with this status.
};

struct Answer {
  int status = 200;  // With 0 the connection is closed without a reply.
  std::string body = {};
  std::string headers = {};  // Each header must end with CRLF.
};

// A MockServer answers one request at a time, and records every request.
class MockServer {
 public:
  using Handler = std::function<Answer(const Received&)>;

  // The server uses HTTPS if `tls` is given.
  MockServer(const Port& port, Handler handler, TlsOptions tls = {});
  ~MockServer();

  std::vector<Received> received() const;

 private:
  void Serve(int connection);

  const Handler handler_;
  const TlsOptions tls_;
  const int listener_;
  mutable std::mutex mutex_;
  std::vector<Received> received_;
  std::thread thread_;
};

}  // namespace spherepow::testing
