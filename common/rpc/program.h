// These classes handle the options, the log and the signals for a service's main function.
#pragma once

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "common/http/endpoint.h"
#include "common/http/metrics.h"
#include "common/options/command_line.h"
#include "common/options/logging.h"

namespace grpc {
class Service;
}

namespace spherepow {

// Each hook may be left empty.
struct ServiceHooks {
  MetricSource metrics = {};
  // This hook is called ten times a second. If it returns an error, /readyz reports that the
  // service is not ready, and shows the error's message.
  std::function<absl::Status()> readiness = {};
  // This hook is also called ten times a second. If it returns an error, the service stops as it
  // does on a signal, and Serve returns that error.
  std::function<absl::Status()> fatal_error = {};
  // This hook is called after a stop signal, once the server has been marked as not ready. The hook
  // must finish the current work, and make the calls in progress return.
  std::function<void()> drain = {};
};

// A process has one Program, which is used from the main thread before any other thread exists.
class Program {
 public:
  Program(const std::string& name, const std::string& summary, const std::string& example,
          const EngineLister& engines = {});

  // The service declares its own options here. Program itself declares the logging options.
  Options options() { return command_line_.options(); }

  // Run reads the options, starts the log and calls `body`. It returns the exit status: 0 for
  // success, 2 for InvalidArgument, and 3 for any other failure.
  int Run(int argc, char** argv, const std::function<absl::Status()>& body);

  // AwaitStop waits for a stop signal, such as SIGTERM. Call it from Run's `body`. AwaitStop prints
  // "listening PROTOCOL=ADDRESS metrics=ADDRESS" on standard output, and then calls `poll` ten
  // times a second. AwaitStop returns OK when a signal has come. If `poll` fails, AwaitStop returns
  // that error. A second signal ends the process.
  absl::Status AwaitStop(const char* protocol, const std::string& address,
                         const std::string& metrics_address,
                         const std::function<absl::Status()>& poll);

 private:
  const std::string name_;
  CommandLine command_line_;
  LogOptions log_;
};

// A ServiceProgram is a Program that serves gRPC. It adds the server's options.
class ServiceProgram : private Program {
 public:
  ServiceProgram(const std::string& name, const std::string& summary, const std::string& example,
                 const EngineLister& engines, ServerOptions defaults);

  using Program::options;
  int Run(int argc, char** argv, const std::function<absl::Status()>& body);

  // Serve runs the service, and returns when the service has stopped and its calls have ended. Call
  // Serve from Run's `body`.
  absl::Status Serve(grpc::Service& service, const ServiceHooks& hooks);

 private:
  ServerOptions server_;
};

}  // namespace spherepow
