// An HTTP server and an HTTP client. Both use libraries whose headers are slow to compile, so only
// .cc files include those headers.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/base/cancellation.h"
#include "common/http/endpoint.h"
#include "common/http/url.h"

namespace spherepow {

struct HttpRequest {
  std::string method;
  std::string path;        // A server decodes %XX escapes. A client sends the path unchanged.
  std::string query = {};  // A query includes its question mark.
  std::string body = {};   // A client labels the body as JSON. A server ignores the content type.
};

struct HttpResponse {
  int status = 200;
  std::string body = {};
  std::string content_type = "application/json";

  bool ok() const { return status >= 200 && status < 300; }
};

// The server takes one request on each connection. One thread reads and writes all connections, so
// a slow peer costs only its socket. Once a request is complete, it goes to a pool of threads,
// which grows while handlers are slow.
class HttpServer {
 public:
  // `handle` and `refuse` are called from several threads at once, until the server is destroyed.
  struct Options {
    std::string option;  // The command-line option that gave the address. Messages name it.
    HostPort address;
    size_t max_body_bytes = 1024;
    absl::Duration read_timeout = absl::Seconds(2);  // How long a peer may send nothing.
    std::function<HttpResponse(HttpRequest)> handle;
    // If `refuse` is set, it makes the response to a request that is malformed, cut off or too
    // large. Its argument is the HTTP status.
    std::function<HttpResponse(int)> refuse = {};
  };

  // Start returns Unavailable if the address cannot be bound.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const Options& options);
  // The destructor waits for the handlers in progress, but not for any peer.
  virtual ~HttpServer() = default;

  // The address has the port that was really bound, even if port 0 was asked for.
  virtual const HostPort& address() const = 0;
};

// SendHttp sends one request on a new connection, and returns the reply, whatever its HTTP status.
// The request's path is relative to `base`. If the reply's body is cut off, the part that arrived
// is returned. SendHttp uses no proxy and follows no redirect.
//
// The error is Unavailable if no HTTP status arrives within `timeout`, or if `cancelled` returns
// true. The error is also Unavailable if connecting takes over two seconds, not counting the
// look-up of the host name.
absl::StatusOr<HttpResponse> SendHttp(const Url& base, HttpRequest request, absl::Duration timeout,
                                      const CancelCheck& cancelled = {});

}  // namespace spherepow
