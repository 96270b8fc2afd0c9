#include "common/service/channel.h"

#include <grpcpp/create_channel.h>

#include "common/base/status_macros.h"
#include "common/service/credentials.h"

namespace spherepow {

absl::StatusOr<std::shared_ptr<grpc::Channel>> MakeChannel(const ClientOptions& options) {
  SP_ASSIGN_OR_RETURN(const HostPort server, ParseHostPort("server", options.server));
  SP_RETURN_IF_ERROR(ValidateTlsFiles(options.tls));
  grpc::ChannelArguments arguments;
  if (!options.server_name.empty()) {
    if (!options.tls.enabled()) return absl::InvalidArgumentError("tls-server-name needs tls-ca");
    arguments.SetSslTargetNameOverride(options.server_name);
  }
  arguments.SetMaxReceiveMessageSize(options.max_reply_bytes);
  arguments.SetLoadBalancingPolicyName("round_robin");
  // A shell's http_proxy is meant for the internet, not for a fleet's own machines.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Otherwise a new channel would inherit the back-off of an older one to the same server.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  // Notices a machine that vanished in mid-call without closing the connection.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return grpc::CreateCustomChannel("dns:///" + server.ToString(),
                                   MakeChannelCredentials(options.tls), arguments);
}

}  // namespace spherepow
