// What a service's main function does besides making the service: options, logs and signals.
#pragma once

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "common/options/command_line.h"
#include "common/service/endpoint.h"
#include "common/service/logging.h"
#include "common/service/metrics.h"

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
  ServiceProgram(const std::string& name, const std::string& summary, const std::string& example,
                 ServerOptions defaults);

  // For the service's own options, beside those of the server and the log.
  Options options() { return command_line_.options(); }

  // Reads the options, starts the log and calls `body`. Returns the exit status: 0, or 2 for
  // InvalidArgument, or 3 for any other failure.
  int Run(int argc, char** argv, const std::function<absl::Status()>& body);

  // For `body` to call. Prints "listening grpc=HOST:PORT metrics=HOST:PORT" on standard output, and
  // returns when a signal has come and the service has drained. A second signal ends the process.
  absl::Status Serve(grpc::Service& service, const ServiceHooks& hooks);

 private:
  const std::string name_;
  CommandLine command_line_;
  ServerOptions server_;
  LogOptions log_;
};

}  // namespace spherepow
