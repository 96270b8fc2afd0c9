#include "common/service/program.h"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "absl/log/absl_log.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "common/arithmetic/id.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/service/server.h"

namespace spherepow {
namespace {

constexpr int kBadUsage = 2;
constexpr int kCouldNotFinish = 3;

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

void HoldSignals() {
  // Threads inherit the mask, so only Serve takes these.
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // A closed pipe and a file past its size limit then show as errors of the write.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void ExitOnNextSignal() {
  for (const int number : {SIGTERM, SIGINT}) {
    std::signal(number, [](int) { _exit(kCouldNotFinish); });
  }
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

// Gives an option that is still unset its values from `source`.
absl::Status SetIfUnset(CLI::Option& option, const std::vector<std::string>& values,
                        const std::string& source) {
  if (option.count() > 0 || values.empty()) return absl::OkStatus();
  try {
    option.add_result(values);
    option.run_callback();
  } catch (const CLI::Error&) {
    return absl::InvalidArgumentError(
        absl::StrCat(source, " is ", Quoted(absl::StrJoin(values, ",")), ", which ",
                     option.get_name(), " does not take: ", option.get_description()));
  }
  return absl::OkStatus();
}

int ExitStatus(const absl::Status& status) {
  if (status.ok()) return 0;
  return absl::IsInvalidArgument(status) ? kBadUsage : kCouldNotFinish;
}

}  // namespace

ServiceProgram::ServiceProgram(const std::string& name, const std::string& description,
                               ServerOptions defaults)
    : app_(std::make_unique<CLI::App>(description, name)), server_(std::move(defaults)) {
  app_->footer(
      "An option such as --log-format can also come from the variable SPHEREPOW_LOG_FORMAT, or "
      "from the key \"log-format\" in the config file, in that order.");
  app_->set_version_flag(
      "--version", absl::StrCat(name, " ", SPHEREPOW_VERSION, ", arithmetic ", kArithmeticId));
  Add("config", &config_path_, "A JSON file of options");
  Add("listen", &server_.listen, "HOST:PORT for gRPC; port 0 takes a free one");
  Add("metrics", &server_.metrics, "HOST:PORT for /livez, /readyz and /metrics, in plain HTTP");
  Add("tls-cert", &server_.tls.cert, "PEM file of this server's certificate chain");
  Add("tls-key", &server_.tls.key, "PEM file of its private key");
  Add("tls-ca", &server_.tls.ca, "PEM file of the authorities that sign clients' certificates");
  Add("allow-client", &server_.allowed_clients, "Names of the only clients that may call");
  Add("insecure", &server_.insecure, "Listen beyond loopback without TLS");
  Add("max-calls", &server_.max_calls, "Calls and streams in progress at once");
  Add("log-format", &log_.format, "text or json");
  Add("log-level", &log_.level, "info, warning or error");
}

ServiceProgram::~ServiceProgram() = default;

void ServiceProgram::Add(const std::string& name, Target target, const std::string& help) {
  std::visit(
      [&]<typename T>(T* value) {
        if constexpr (std::is_same_v<T, bool>) {
          app_->add_flag("--" + name, *value, help);
        } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
          app_->add_option("--" + name, *value, help)->delimiter(',');
        } else {
          app_->add_option("--" + name, *value, help)->capture_default_str();
        }
      },
      target);
}

void ServiceProgram::AddEngineOptions(EngineChoice* choice, LoadOptions* load) {
  Add("engine", &choice->name, "An engine's name; by default the fastest exact one");
  Add("device", &choice->device, "cpu, cuda:N or a list; by default every GPU, or else the CPU");
  Add("threads", &choice->threads, "Threads of an engine on the CPU; 0 takes every core");
  Add("batch", &load->batch_size, "Nonces computed together; 0 has it chosen");
  Add("memory-limit", &load->memory_limit, "Most memory to use on a device, such as 8GB; 0 is all");
  app_->get_option("--memory-limit")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""));
}

// CLI11 can read variables itself, but it skips a bad value without a word.
absl::Status ServiceProgram::ReadEnvironment() {
  for (CLI::Option* option : app_->get_options()) {
    if (!option->get_configurable()) continue;  // --help and --version.
    const std::string variable = absl::StrReplaceAll(
        absl::AsciiStrToUpper("SPHEREPOW_" + option->get_single_name()), {{"-", "_"}});
    const char* value = std::getenv(variable.c_str());
    if (value != nullptr && *value != '\0') {
      SP_RETURN_IF_ERROR(SetIfUnset(*option, {value}, variable));
    }
  }
  return absl::OkStatus();
}

absl::Status ServiceProgram::Prepare() {
  SP_RETURN_IF_ERROR(ReadEnvironment());
  SP_RETURN_IF_ERROR(ValidateServerOptions(server_));
  return StartLogging(log_);
}

int ServiceProgram::Run(int argc, char** argv, const std::function<absl::Status()>& body) {
  HoldSignals();
  try {
    app_->parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app_->exit(error) == 0 ? 0 : kBadUsage;
  }
  if (const absl::Status status = Prepare(); !status.ok()) {
    absl::FPrintF(stderr, "%s: %s\n", app_->get_name(), status.message());
    return ExitStatus(status);
  }
  const absl::Status status = body();
  ABSL_LOG_IF(ERROR, !status.ok()) << status.message();
  return ExitStatus(status);
}

absl::Status ServiceProgram::Serve(grpc::Service& service, const ServiceHooks& hooks) {
  SP_ASSIGN_OR_RETURN(const auto server, Server::Start(server_, service, hooks.metrics));
  ABSL_LOG(INFO) << app_->get_name() << " " << SPHEREPOW_VERSION << " listens on "
                 << server->address() << (server_.tls.enabled() ? " with" : " without") << " TLS";
  absl::PrintF("listening grpc=%s metrics=%s\n", server->address(), server->metrics_address());
  std::fflush(stdout);

  const sigset_t signals = StopSignals();
  const timespec period = absl::ToTimespec(absl::Milliseconds(100));
  do {
    server->SetReadiness(hooks.readiness ? hooks.readiness() : absl::OkStatus());
  } while (sigtimedwait(&signals, nullptr, &period) < 0);

  ExitOnNextSignal();
  server->SetReadiness(absl::UnavailableError("shutting down"));
  ABSL_LOG(INFO) << "draining";
  if (hooks.drain) hooks.drain();
  server->Shutdown(absl::Seconds(2));
  ABSL_LOG(INFO) << "drained";
  return absl::OkStatus();
}

}  // namespace spherepow
