#include "common/service/http.h"

// The library's backlog of 5 would drop connections that come in a burst.
#define CPPHTTPLIB_LISTEN_BACKLOG 256
// It would hold back a body of 1 kB until the peer says "100 Continue". One that never does costs a
// second, and over TLS 1.3 the whole time-out.
#define CPPHTTPLIB_EXPECT_100_THRESHOLD 0
#include <httplib.h>

#include <future>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"

namespace spherepow {
namespace {

void Configure(httplib::Server& http, const HttpServer::Options& options) {
  constexpr size_t kIdleThreads = 4;
  constexpr size_t kMostThreads = 32;
  constexpr size_t kMostWaiting = 256;
  http.new_task_queue = [] {
    return new httplib::ThreadPool(kIdleThreads, kMostThreads, kMostWaiting);
  };
  // An open connection would hold a thread, and closing it later could cross a client's request.
  http.set_keep_alive_max_count(1);
  http.set_keep_alive_timeout(absl::ToInt64Seconds(options.read_timeout));
  http.set_read_timeout(absl::ToInt64Seconds(options.read_timeout));
  http.set_payload_max_length(options.max_body_bytes);
  // The default, SO_REUSEPORT, would let a second process share the port unnoticed.
  http.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  // The library matches paths with std::regex, which recurses for every character.
  http.set_pre_routing_handler([](const httplib::Request& request, httplib::Response& response) {
    constexpr size_t kMaxPathBytes = 1024;
    if (request.path.size() <= kMaxPathBytes) return httplib::Server::HandlerResponse::Unhandled;
    response.status = httplib::UriTooLong_414;
    return httplib::Server::HandlerResponse::Handled;
  });
}

void Fill(httplib::Response& response, HttpResponse reply) {
  response.status = reply.status;
  response.set_content(std::move(reply.body), reply.content_type);
}

void Route(httplib::Server& http, const HttpServer::Options& options) {
  const auto answer = [handle = options.handle](const httplib::Request& request, std::string body,
                                                httplib::Response& response) {
    const size_t query = std::min(request.target.find('?'), request.target.size());
    Fill(response,
         handle({request.method, request.path, request.target.substr(query), std::move(body)}));
  };
  http.Get(".*", [answer](const httplib::Request& request, httplib::Response& response) {
    answer(request, "", response);
  });
  // Left to read the body itself, the library would take what `curl -d` sends for a small form.
  const httplib::Server::HandlerWithContentReader with_body =
      [answer](const httplib::Request& request, httplib::Response& response,
               const httplib::ContentReader& read) {
        std::string body;
        const auto append = [&](const char* data, size_t size) {
          body.append(data, size);
          return true;
        };
        if (!request.is_multipart_form_data() && read(append)) {
          answer(request, std::move(body), response);
        } else if (response.status < 0) {
          response.status = httplib::BadRequest_400;
        }
      };
  http.Post(".*", with_body).Put(".*", with_body).Patch(".*", with_body).Delete(".*", with_body);
  if (!options.refuse) return;
  http.set_error_handler(
      [refuse = options.refuse](const httplib::Request&, httplib::Response& response) {
        if (!response.has_header("Content-Type")) Fill(response, refuse(response.status));
      });
}

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const Options& options) {
  auto http = std::make_unique<httplib::Server>();
  Configure(*http, options);
  Route(*http, options);
  HostPort address = options.address;
  address.port = address.port == 0 ? http->bind_to_any_port(address.host)
                 : http->bind_to_port(address.host, address.port) ? address.port
                                                                  : -1;
  if (address.port < 0) {
    return absl::UnavailableError(
        absl::StrCat(options.option, ": cannot listen on ", options.address.ToString(),
                     "; the port may be in use, or the address not this machine's"));
  }
  return absl::WrapUnique(new HttpServer(std::move(http), std::move(address)));
}

HttpServer::HttpServer(std::unique_ptr<httplib::Server> http, HostPort address)
    : http_(std::move(http)),
      address_(std::move(address)),
      listener_([this] { http_->listen_after_bind(); }) {
  http_->wait_until_ready();  // Until then, stop() would do nothing.
}

HttpServer::~HttpServer() {
  http_->stop();
  listener_.join();
}

absl::StatusOr<HttpResponse> SendHttp(const Url& base, HttpRequest request, absl::Duration timeout,
                                      const std::function<bool()>& cancelled) {
  constexpr size_t kMaxReplyBytes = 16 << 20;
  httplib::Client client(base.origin());
  const auto failure = [&](const std::string& why) {
    return absl::UnavailableError(absl::StrCat(base.ToString(), request.path, ": ", why));
  };
  if (!client.is_valid()) return failure("no client can be made for it");
  client.set_follow_location(false);
  client.set_path_encode(false);
  client.set_tcp_nodelay(true);
  client.set_payload_max_length(kMaxReplyBytes);
  client.set_connection_timeout(2);
  client.set_read_timeout(absl::ToChronoMilliseconds(timeout));
  client.set_write_timeout(absl::ToChronoMilliseconds(timeout));

  httplib::Request message;
  message.method = request.method;
  message.path = base.path + request.path + request.query;
  if (!request.body.empty()) message.set_header("Content-Type", "application/json");
  message.body = std::move(request.body);
  // Watched from here, since the library's time-outs hold for each read and not for their sum.
  auto sending = std::async(std::launch::async, [&] { return client.send(message); });
  const auto deadline = std::chrono::steady_clock::now() + absl::ToChronoMilliseconds(timeout);
  while (sending.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    if (std::chrono::steady_clock::now() > deadline || (cancelled && cancelled())) client.stop();
  }
  httplib::Result result = sending.get();
  if (!result) return failure(httplib::to_string(result.error()));
  return HttpResponse{result->status, std::move(result->body),
                      result->get_header_value("Content-Type", "application/octet-stream")};
}

}  // namespace spherepow
