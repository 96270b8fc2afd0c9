// These helpers let a test run the project's real programs, as a user would.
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

// A TempDir is a new temporary folder. Its destructor removes the folder and its contents.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  std::string Path(std::string_view name) const;
  // Write creates or replaces the file atomically, and returns its path.
  std::string Write(std::string_view name, std::string_view contents) const;
  // Read returns the file's contents, or an empty string if there is no such file.
  std::string Read(std::string_view name) const;

 private:
  std::string root_;
};

// kPatience is the timeout of the tests' waits. It is long enough for a busy machine, so only a
// failing test reaches it.
inline constexpr absl::Duration kPatience = absl::Minutes(2);

// WaitUntil waits until `condition` is true. It returns false if kPatience passes first.
bool WaitUntil(const std::function<bool()>& condition);

using Arguments = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

// A Process is a child process. The child is killed when this object is destroyed, or when the
// thread that called Start ends. A program name without a slash is looked up in the build's bin/
// folder. The child inherits no SPHEREPOW_* variable.
class Process {
 public:
  static absl::StatusOr<std::unique_ptr<Process>> Start(const Arguments& arguments,
                                                        const Environment& environment = {});
  ~Process();

  pid_t pid() const { return pid_; }
  void Signal(int number);
  bool Running();
  // Wait waits for the child to end, and returns its exit status. If a signal ended the child, the
  // result is 128 plus the signal's number. Wait kills a child that still runs after kPatience.
  int Wait();

  // `out` and `err` return what the child has written so far to standard output and standard error.
  std::string out() const { return files_.Read("out"); }
  std::string err() const { return files_.Read("err"); }

 private:
  Process() = default;

  TempDir files_;
  pid_t pid_ = -1;
  std::optional<int> exit_code_;
};

struct ProgramResult {
  int exit_code = -1;  // The code is -1 if the program could not be started.
  std::string out;
  std::string err;
};

ProgramResult RunProgram(const Arguments& arguments, const Environment& environment = {});

struct HttpReply {
  int code = 0;  // The code is 0 if no server answered.
  std::string body;
};

// HttpGet sends a GET request to `address`, which must have the form 127.0.0.1:PORT.
HttpReply HttpGet(const std::string& address, const std::string& path);

// MetricValue reads a metric from `exposition`, the text of a /metrics page. `series` is a metric's
// name, either with all of its labels or with none. With no labels, the result is the sum of all
// lines that have that name. The result is NaN if no line matches.
double MetricValue(std::string_view exposition, std::string_view series);

// A ServiceProcess is a prover, a verifier or a gateway that runs as a child process on loopback.
class ServiceProcess {
 public:
  // Start starts the service and waits until it is ready. The service listens on free ports, unless
  // the arguments name ports.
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
