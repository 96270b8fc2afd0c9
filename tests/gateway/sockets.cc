#include "tests/gateway/sockets.h"

#include <arpa/inet.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <memory>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"

namespace spherepow::testing {
namespace {

using Stream = std::unique_ptr<BIO, decltype(&BIO_free_all)>;

sockaddr_in Loopback(int port) {
  sockaddr_in address = {};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  address.sin_port = htons(port);
  return address;
}

// With SO_REUSEADDR several sockets may be bound to a port, as long as only one listens.
int BoundSocket(int port) {
  std::signal(SIGPIPE, SIG_IGN);
  const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  const sockaddr_in address = Loopback(port);
  ABSL_PCHECK(bind(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  return descriptor;
}

Stream Adopt(int connection) {
  const timeval timeout = absl::ToTimeval(kPatience);
  setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  return {BIO_new_socket(connection, BIO_CLOSE), BIO_free_all};
}

void WriteAll(BIO* stream, std::string_view bytes) {
  for (size_t written = 0;
       !bytes.empty() && BIO_write_ex(stream, bytes.data(), bytes.size(), &written) == 1;) {
    bytes.remove_prefix(written);
  }
}

// False if it is cut off.
bool ReadMessage(BIO* stream, std::string& head, std::string& body) {
  std::string bytes;
  std::array<char, 1 << 16> buffer;
  for (size_t size = 0; BIO_read_ex(stream, buffer.data(), buffer.size(), &size) == 1;) {
    bytes.append(buffer.data(), size);
    const size_t end = bytes.find("\r\n\r\n");
    if (end == std::string::npos) continue;
    head = bytes.substr(0, end + 4);
    const size_t length = head.find("Content-Length: ");
    const size_t wanted = length == std::string::npos ? 0 : std::stoul(head.substr(length + 16));
    if (bytes.size() < head.size() + wanted) continue;
    body = bytes.substr(head.size());
    return true;
  }
  return false;
}

}  // namespace

Port::Port() : socket_(BoundSocket(0)) {
  sockaddr_in address = {};
  socklen_t size = sizeof address;
  getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size);
  number_ = ntohs(address.sin_port);
}

Port::~Port() { close(socket_); }

HttpReply Exchange(const Port& port, const std::string& bytes) {
  const int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const Stream stream = Adopt(connection);
  const sockaddr_in peer = Loopback(port.number());
  if (connect(connection, reinterpret_cast<const sockaddr*>(&peer), sizeof peer) != 0) return {};
  WriteAll(stream.get(), bytes);
  std::string head;
  HttpReply reply;
  if (ReadMessage(stream.get(), head, reply.body)) reply.code = std::stoi(head.substr(9, 3));
  return reply;
}

MockServer::MockServer(const Port& port, Handler handler, TlsOptions tls)
    : handler_(std::move(handler)), tls_(std::move(tls)), listener_(BoundSocket(port.number())) {
  ABSL_PCHECK(listen(listener_, 64) == 0);
  thread_ = std::thread([this] {
    for (int connection; (connection = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      Serve(connection);
    }
  });
}

MockServer::~MockServer() {
  shutdown(listener_, SHUT_RDWR);
  thread_.join();
  close(listener_);
}

std::vector<Received> MockServer::received() const {
  const std::lock_guard lock(mutex_);
  return received_;
}

void MockServer::Serve(int connection) {
  Stream stream = Adopt(connection);
  if (tls_.enabled()) {
    SSL_CTX* context = SSL_CTX_new(TLS_server_method());
    SSL_CTX_use_certificate_chain_file(context, tls_.cert.c_str());
    SSL_CTX_use_PrivateKey_file(context, tls_.key.c_str(), SSL_FILETYPE_PEM);
    stream.reset(BIO_push(BIO_new_ssl(context, /*client=*/0), stream.release()));
    SSL_CTX_free(context);
  }
  Received request;
  if (!ReadMessage(stream.get(), request.head, request.body)) return;
  request.line = request.head.substr(0, request.head.find(" HTTP/1.1\r\n"));
  const Answer answer = handler_(request);
  request.status = answer.status;
  {
    const std::lock_guard lock(mutex_);
    received_.push_back(request);
  }
  if (answer.status == 0) return;
  WriteAll(stream.get(),
           absl::StrCat("HTTP/1.1 ", answer.status, " Status\r\n", answer.headers,
                        "Content-Length: ", answer.body.size(), "\r\n\r\n", answer.body));
}

}  // namespace spherepow::testing
