// What a service's main function does besides making the service: options, logs and signals.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "common/engine/registry.h"
#include "common/service/endpoint.h"
#include "common/service/logging.h"
#include "common/service/metrics.h"

namespace CLI {
class App;
}
namespace grpc {
class Service;
}

namespace spherepow {

// Each may be left empty.
struct ServiceHooks {
  MetricSource metrics = {};
  // Asked ten times a second. A failure's message is the reason that /readyz shows.
  std::function<absl::Status()> readiness = {};
  // Called on SIGTERM or SIGINT, once the server is not ready. It finishes the work in hand and
  // makes the calls in progress return.
  std::function<void()> drain = {};
};

// One to a process, used from the main thread before any other thread exists.
class ServiceProgram {
 public:
  using Target =
      std::variant<std::string*, bool*, int*, int64_t*, double*, std::vector<std::string>*>;

  ServiceProgram(const std::string& name, const std::string& description, ServerOptions defaults);
  ~ServiceProgram();

  // The option `queue-size` comes from --queue-size, or else from SPHEREPOW_QUEUE_SIZE, or else
  // from the key "queue-size" in the config file. The target's present value is the default.
  void Add(const std::string& name, Target target, const std::string& help);

  // --engine, --device, --threads, --batch and --memory-limit.
  void AddEngineOptions(EngineChoice* choice, LoadOptions* load);

  // Reads the options, starts the log and calls `body`. Returns the exit status: 0, or 2 for
  // InvalidArgument, or 3 for any other failure.
  int Run(int argc, char** argv, const std::function<absl::Status()>& body);

  // For `body` to call. Prints "listening grpc=HOST:PORT metrics=HOST:PORT" on standard output, and
  // returns when a signal has come and the service has drained. A second signal ends the process.
  absl::Status Serve(grpc::Service& service, const ServiceHooks& hooks);

 private:
  absl::Status ReadEnvironment();
  absl::Status ReadConfig();
  absl::Status Prepare();

  const std::unique_ptr<CLI::App> app_;
  std::string config_path_;
  ServerOptions server_;
  LogOptions log_;
};

}  // namespace spherepow
