#include "common/service/endpoint.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"

namespace spherepow {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// The first object of its kind in a PEM file.
template <typename T>
absl::StatusOr<Owned<T>> ReadPem(const char* option, const std::string& path, const char* kind,
                                 T* (*read)(BIO*, T**, pem_password_cb*, void*),
                                 void (*release)(T*)) {
  const Owned<BIO> file(BIO_new_file(path.c_str(), "r"), BIO_free_all);
  const std::string problem =
      file ? absl::StrCat("it holds no ", kind, " in PEM form") : std::strerror(errno);
  // Without a callback, OpenSSL would ask the terminal for an encrypted key's password.
  pem_password_cb* no_password = [](char*, int, int, void*) { return -1; };
  Owned<T> object(file ? read(file.get(), nullptr, no_password, nullptr) : nullptr, release);
  ERR_clear_error();
  if (object) return object;
  return absl::InvalidArgumentError(absl::StrCat(option, " is ", Quoted(path), ": ", problem));
}

absl::StatusOr<Owned<X509>> ReadCertificate(const char* option, const std::string& path) {
  return ReadPem(option, path, "certificate", PEM_read_bio_X509, X509_free);
}

}  // namespace

std::string HostPort::ToString() const {
  return host.find(':') == std::string::npos ? absl::StrCat(host, ":", port)
                                             : absl::StrCat("[", host, "]:", port);
}

bool HostPort::is_loopback() const {
  in_addr v4;
  in6_addr v6;
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == 127;
  if (inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return host == "localhost";
}

absl::StatusOr<HostPort> ParseHostPort(std::string_view option, std::string_view text) {
  const size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const auto fits_a_host = [&](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_' || (bracketed && c == ':');
  };
  HostPort address{std::string(host)};
  if (colon == std::string_view::npos || host.empty() || !std::ranges::all_of(host, fits_a_host) ||
      !absl::SimpleAtoi(text.substr(colon + 1), &address.port) || address.port < 0 ||
      address.port > UINT16_MAX) {
    return absl::InvalidArgumentError(absl::StrCat(
        option, " is ", Quoted(text), "; it must be HOST:PORT, such as 127.0.0.1:7460"));
  }
  return address;
}

absl::Status ValidateTlsFiles(const TlsOptions& tls) {
  if (tls.cert.empty() != tls.key.empty()) {
    return absl::InvalidArgumentError("tls-cert and tls-key must be given together");
  }
  if (tls.enabled() && tls.ca.empty()) {
    return absl::InvalidArgumentError("tls-ca is missing; it names whom to trust");
  }
  if (!tls.ca.empty()) SP_RETURN_IF_ERROR(ReadCertificate("tls-ca", tls.ca).status());
  if (tls.cert.empty()) return absl::OkStatus();
  SP_ASSIGN_OR_RETURN(const auto cert, ReadCertificate("tls-cert", tls.cert));
  SP_ASSIGN_OR_RETURN(const auto key, ReadPem("tls-key", tls.key, "unencrypted private key",
                                              PEM_read_bio_PrivateKey, EVP_PKEY_free));
  const bool matches = X509_check_private_key(cert.get(), key.get()) == 1;
  ERR_clear_error();
  if (matches) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("tls-key ", Quoted(tls.key), " is not the key of tls-cert ", Quoted(tls.cert)));
}

absl::Status ValidateServerOptions(const ServerOptions& options) {
  SP_ASSIGN_OR_RETURN(const HostPort listen, ParseHostPort("listen", options.listen));
  if (!options.metrics.empty()) {
    SP_RETURN_IF_ERROR(ParseHostPort("metrics", options.metrics).status());
  }
  if (options.max_calls < 1 || options.max_calls > UINT16_MAX) {
    return absl::InvalidArgumentError(
        absl::StrCat("max-calls is ", options.max_calls, "; it must be from 1 to ", UINT16_MAX));
  }
  if (options.tls.enabled()) {
    if (options.tls.cert.empty() || options.tls.key.empty() || options.tls.ca.empty()) {
      return absl::InvalidArgumentError("mutual TLS needs all of tls-cert, tls-key and tls-ca");
    }
    return ValidateTlsFiles(options.tls);
  }
  if (!options.allowed_clients.empty()) {
    return absl::InvalidArgumentError(
        "allow-client needs tls-cert, tls-key and tls-ca: without them clients have no names");
  }
  if (!listen.is_loopback() && !options.insecure) {
    return absl::InvalidArgumentError(
        absl::StrCat("listen is ", Quoted(options.listen),
                     ", beyond loopback, where anyone could call. Give --tls-cert, --tls-key and "
                     "--tls-ca, or accept that with --insecure"));
  }
  return absl::OkStatus();
}

}  // namespace spherepow
