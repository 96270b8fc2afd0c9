// An HTTP server and client. This keeps cpp-httplib's slow header in one file.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/service/endpoint.h"
#include "common/service/url.h"

namespace httplib {
class Server;
}

namespace spherepow {

struct HttpRequest {
  std::string method;
  std::string path;        // A server gets it decoded; a client sends it as it is.
  std::string query = {};  // With its question mark, if there is one.
  std::string body = {};   // A client calls it JSON. A server ignores what it is called.
};

struct HttpResponse {
  int status = 200;
  std::string body = {};
  std::string content_type = "application/json";

  bool ok() const { return status >= 200 && status < 300; }
};

// Has threads of its own, and takes one request on each connection.
class HttpServer {
 public:
  // The two functions are called from several threads at once, until the server is destroyed.
  struct Options {
    std::string option;  // The one that gave the address, for messages.
    HostPort address;
    size_t max_body_bytes = 1024;
    absl::Duration read_timeout = absl::Seconds(2);
    std::function<HttpResponse(HttpRequest)> handle;
    // If set, it answers a request that is malformed, cut off or too large, given the status.
    std::function<HttpResponse(int)> refuse = {};
  };

  // Unavailable if the address cannot be bound.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const Options& options);
  // Waits for the requests in progress.
  ~HttpServer();

  // With the port that was bound.
  const HostPort& address() const { return address_; }

 private:
  HttpServer(std::unique_ptr<httplib::Server> http, HostPort address);

  const std::unique_ptr<httplib::Server> http_;
  const HostPort address_;
  std::thread listener_;
};

// Sends one request, whose path is below `base`, on a connection of its own. It uses no proxy and
// follows no redirect. Unavailable if there is no connection in two seconds, or no reply in
// `timeout`, or once `cancelled` says so; a reply of any status is a result.
absl::StatusOr<HttpResponse> SendHttp(const Url& base, HttpRequest request, absl::Duration timeout,
                                      const std::function<bool()>& cancelled = {});

}  // namespace spherepow
