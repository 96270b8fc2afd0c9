#include "gateway/settings.h"

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/service/client_options.h"

namespace spherepow::gateway {
namespace {

absl::Status CheckRange(const char* option, double value, double least, double most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat(option, " is ", value, "; it must be from ", least, " to ", most));
}

}  // namespace

void Settings::AddTo(Options options) {
  options.Add("--listen", &listen, "For the chain API, in plain HTTP; port 0 takes a free one")
      .Value("HOST:PORT");
  options.Add("--metrics", &metrics, "For /livez, /readyz and /metrics").Value("HOST:PORT");
  options.Add("--insecure", &insecure, "Listen beyond loopback");
  options.Add("--prover", &prover, "The prover to drive").Value("HOST:PORT");
  options.Add("--verifier", &verifier, "The verifier to call").Value("HOST:PORT");
  options.Add("--inference-node", &inference_node, "The node that serves inference and training")
      .Value("URL");
  options.Add("--data-dir", &data_dir, "The store's folder (required)").Value("DIR");
  options.Add("--keep-rounds", &keep_rounds, "How many of the last rounds to keep");
  options.Add("--rule", &rule, "How batches are judged: statistical or exact").Value("RULE");
  options.Add("--margin", &margin, "Hold back proofs this close to r_target").Value("SIGMAS");
  options
      .Add("--allow-callback", &allow_callback,
           "Where callbacks may go besides loopback: HOST, HOST:PORT or ADDRESS/BITS")
      .Value("WHERE");
  options.Add("--callback-timeout", &callback_timeout, "How long a callback waits for its reply")
      .Value("SECONDS");
  options.Add("--post-interval", &post_interval, "The pause between posts of proofs")
      .Value("SECONDS");
  options.Add("--resume-within", &resume_within, "A restart resumes only a phase younger than this")
      .Value("SECONDS");
  options.Add("--queue-size", &queue_size, "Batches that may await a verdict; more are refused");
  AddClientTlsOptions(options, &client);
  options
      .Add("--tls-verifier-name", &verifier_name,
           "The name in the verifier's certificate, if that is not --tls-server-name")
      .Value("NAME");
  AddLogOptions(options, &log);
}

absl::StatusOr<HostPort> Settings::ListenAddress() const {
  SP_ASSIGN_OR_RETURN(HostPort address, ParseHostPort("listen", listen));
  if (address.is_loopback() || insecure) return address;
  return absl::InvalidArgumentError(absl::StrCat(
      "listen is ", Quoted(listen),
      ", beyond loopback, where anyone could stop the node. The chain API speaks no TLS to its "
      "nodes, so guard the port with a firewall and accept that with --insecure"));
}

absl::StatusOr<ClientOptions> Settings::ProverOptions() const {
  SP_RETURN_IF_ERROR(ParseHostPort("prover", prover).status());
  return ClientOptions{prover, client.tls, client.server_name};
}

absl::StatusOr<ClientOptions> Settings::VerifierOptions() const {
  SP_RETURN_IF_ERROR(ParseHostPort("verifier", verifier).status());
  return ClientOptions{verifier, client.tls,
                       verifier_name.empty() ? client.server_name : verifier_name};
}

absl::StatusOr<GatewayOptions> Settings::ToGatewayOptions() const {
  if (data_dir.empty()) {
    return absl::InvalidArgumentError("data-dir is needed: it keeps what is not yet delivered");
  }
  if (rule != "statistical" && rule != "exact") {
    return absl::InvalidArgumentError(
        absl::StrCat("rule is ", Quoted(rule), "; it must be statistical or exact"));
  }
  SP_RETURN_IF_ERROR(CheckRange("margin", margin, 0, 1));
  SP_RETURN_IF_ERROR(CheckRange("callback-timeout", callback_timeout, 0.1, 3600));
  SP_RETURN_IF_ERROR(CheckRange("post-interval", post_interval, 0, 3600));
  SP_RETURN_IF_ERROR(CheckRange("resume-within", resume_within, 0, 1e9));
  SP_RETURN_IF_ERROR(CheckRange("queue-size", queue_size, 1, 100'000));
  SP_ASSIGN_OR_RETURN(CallbackPolicy callbacks, CallbackPolicy::Parse(allow_callback));
  return GatewayOptions{.rule = rule == "exact" ? Rule::kExact : Rule::kStatistical,
                        .margin = margin,
                        .callbacks = std::move(callbacks),
                        .callback_timeout = absl::Seconds(callback_timeout),
                        .post_interval = absl::Seconds(post_interval),
                        .resume_within = absl::Seconds(resume_within),
                        .queue_size = queue_size};
}

}  // namespace spherepow::gateway
