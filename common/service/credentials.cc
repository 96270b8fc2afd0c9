#include "common/service/credentials.h"

#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>
#include <openssl/crypto.h>

#include <algorithm>

#include "absl/log/absl_log.h"
#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"

namespace spherepow {
namespace {

namespace tls_api = grpc::experimental;

// gRPC's threads outlive main, and OpenSSL's clean-up at exit would free what they still use. Only
// the first call into OpenSSL can turn it off, so this one comes before main.
[[maybe_unused]] const int kOpenSslStarted = OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);

std::shared_ptr<tls_api::CertificateProviderInterface> WatchFiles(const TlsOptions& tls) {
  constexpr unsigned kRefreshSeconds = 1;
  return std::make_shared<tls_api::FileWatcherCertificateProvider>(tls.key, tls.cert, tls.ca,
                                                                   kRefreshSeconds);
}

// Runs before every call, once the handshake has checked the client's certificate.
class ClientNameCheck final : public grpc::AuthMetadataProcessor {
 public:
  explicit ClientNameCheck(std::vector<std::string> allowed) : allowed_(std::move(allowed)) {}

  bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata&, grpc::AuthContext* context, OutputMetadata*,
                       OutputMetadata*) override {
    std::string name;
    for (const char* property : {GRPC_X509_CN_PROPERTY_NAME, GRPC_X509_SAN_PROPERTY_NAME}) {
      for (const grpc::string_ref& value : context->FindPropertyValues(property)) {
        name.assign(value.data(), value.size());
        if (std::ranges::find(allowed_, name) != allowed_.end()) return grpc::Status::OK;
      }
    }
    const std::string refusal =
        absl::StrCat("the client ", Quoted(name), " is not on the server's allow-client list");
    ABSL_LOG_EVERY_N_SEC(WARNING, 1) << refusal;
    return {grpc::PERMISSION_DENIED, refusal};
  }

 private:
  const std::vector<std::string> allowed_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> MakeServerCredentials(
    const ServerOptions& options) {
  if (!options.tls.enabled()) return grpc::InsecureServerCredentials();
  const auto files = WatchFiles(options.tls);
  SP_ASSIGN_OR_RETURN(auto tls, tls_api::TlsServerCredentialsOptions::Create(files));
  tls.set_root_certificate_provider(files);
  tls.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  auto credentials = tls_api::TlsServerCredentials(tls);
  if (!options.allowed_clients.empty()) {
    credentials->SetAuthMetadataProcessor(
        std::make_shared<ClientNameCheck>(options.allowed_clients));
  }
  return credentials;
}

std::shared_ptr<grpc::ChannelCredentials> MakeChannelCredentials(const TlsOptions& tls) {
  if (!tls.enabled()) return grpc::InsecureChannelCredentials();
  const auto files = WatchFiles(tls);
  tls_api::TlsChannelCredentialsOptions options;
  options.set_root_certificate_provider(files);
  if (!tls.cert.empty()) options.set_identity_certificate_provider(files);
  return tls_api::TlsCredentials(options);
}

}  // namespace spherepow
