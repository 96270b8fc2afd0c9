// Runs the real programs, as a user would.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace spherepow::testing {

// A fresh folder, removed with all that is in it.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  std::string Path(std::string_view name) const;
  // Replaces the file at once, and returns its path.
  std::string Write(std::string_view name, std::string_view contents) const;
  // Empty if there is no such file.
  std::string Read(std::string_view name) const;

 private:
  std::string root_;
};

// Long enough for a loaded machine. Only a failing test waits for all of it.
inline constexpr absl::Duration kPatience = absl::Minutes(2);

// Whether `condition` came true within kPatience.
bool WaitUntil(const std::function<bool()>& condition);

using Arguments = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

// A child process, killed when this is destroyed or when the thread that started it ends. A program
// named without a slash is taken from the build's bin/ folder. It inherits no SPHEREPOW_* variable.
class Process {
 public:
  static absl::StatusOr<std::unique_ptr<Process>> Start(const Arguments& arguments,
                                                        const Environment& environment = {});
  ~Process();

  pid_t pid() const { return pid_; }
  void Signal(int number);
  bool Running();
  // The exit status, or 128 plus the signal that ended it. Kills it after kPatience.
  int Wait();

  // All that it has written so far.
  std::string out() const { return files_.Read("out"); }
  std::string err() const { return files_.Read("err"); }

 private:
  Process() = default;

  TempDir files_;
  pid_t pid_ = -1;
  std::optional<int> exit_code_;
};

struct ProgramResult {
  int exit_code = -1;  // Stays so if the program could not be started.
  std::string out;
  std::string err;
};

ProgramResult RunProgram(const Arguments& arguments, const Environment& environment = {});

struct HttpReply {
  int code = 0;  // Stays so if nothing answered.
  std::string body;
};

// `address` is 127.0.0.1:PORT.
HttpReply HttpGet(const std::string& address, const std::string& path);

// The sum of the samples that start with `series`: a name, with or without all its labels. NaN if
// there is none.
double MetricValue(std::string_view exposition, std::string_view series);

// A prover, a verifier or a gateway on loopback.
class ServiceProcess {
 public:
  // Takes free ports unless the arguments name others, and waits until the service is ready.
  static absl::StatusOr<ServiceProcess> Start(Arguments arguments,
                                              const Environment& environment = {});

  Process& process() const { return *process_; }
  const std::string& address() const { return address_; }
  HttpReply Get(const std::string& path) const { return HttpGet(metrics_address_, path); }
  double Metric(std::string_view series) const { return MetricValue(Get("/metrics").body, series); }

 private:
  std::unique_ptr<Process> process_;
  std::string address_;
  std::string metrics_address_;
};

}  // namespace spherepow::testing
