// A ServedRig is a verifier with fake devices (a Rig) behind a real gRPC server on loopback.
#pragma once

#include <memory>

#include "common/api/verifier_client.h"
#include "common/rpc/server.h"
#include "tests/support/process.h"
#include "tests/verifier/rig.h"
#include "verifier/metrics.h"
#include "verifier/service.h"

namespace spherepow::testing {

struct ServedRig {
  explicit ServedRig(int devices = 1, VerifierOptions options = QuietOptions(),
                     FakeEngine::Settings settings = {})
      : rig(devices, std::move(options), std::move(settings)) {
    server->SetReadiness(rig->readiness());
  }

  VerifierClient Connect() const { return VerifierClient::Create({server->address()}).value(); }
  HttpReply Get(const std::string& path) const { return HttpGet(server->metrics_address(), path); }

  const Rig rig;
  const std::shared_ptr<grpc::Service> service = MakeVerifierService(*rig);
  const std::unique_ptr<Server> server =
      Server::Start({.metrics = "127.0.0.1:0"}, *service, [this](MetricWriter& writer) {
        WriteVerifierMetrics(rig->stats(), writer);
      }).value();
};

}  // namespace spherepow::testing
