#include "tests/support/process.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "absl/log/absl_check.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"

namespace spherepow::testing {
namespace {

std::vector<char*> Pointers(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

std::vector<std::string> ChildVariables(const Environment& environment) {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string name(*absl::StrSplit(*variable, '=').begin());
    if (!name.starts_with("SPHEREPOW_") && !environment.contains(name)) {
      variables.emplace_back(*variable);
    }
  }
  for (const auto& [name, value] : environment) variables.push_back(absl::StrCat(name, "=", value));
  return variables;
}

// The word after `key` in `text`.
std::string WordAfter(const std::string& text, const std::string& key) {
  const size_t start = text.find(key) + key.size();
  return text.substr(start, text.find_first_of(" \n", start) - start);
}

}  // namespace

TempDir::TempDir() : root_(std::filesystem::temp_directory_path() / "spherepow-test-XXXXXX") {
  ABSL_CHECK(mkdtemp(root_.data()) != nullptr) << root_;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

std::string TempDir::Path(std::string_view name) const { return absl::StrCat(root_, "/", name); }

std::string TempDir::Write(std::string_view name, std::string_view contents) const {
  const std::string path = Path(name);
  std::ofstream(path + ".new", std::ios::binary) << contents;
  std::filesystem::rename(path + ".new", path);
  return path;
}

std::string TempDir::Read(std::string_view name) const {
  std::ostringstream contents;
  contents << std::ifstream(Path(name), std::ios::binary).rdbuf();
  return contents.str();
}

bool WaitUntil(const std::function<bool()>& condition) {
  const absl::Time deadline = absl::Now() + kPatience;
  for (absl::Duration pause = absl::Milliseconds(1); !condition();
       pause = std::min(2 * pause, absl::Milliseconds(20))) {
    if (absl::Now() > deadline) return false;
    absl::SleepFor(pause);
  }
  return true;
}

absl::StatusOr<std::unique_ptr<Process>> Process::Start(const Arguments& arguments,
                                                        const Environment& environment) {
  Arguments words = arguments;
  if (!absl::StrContains(words[0], '/')) words[0] = SPHEREPOW_BIN_DIR "/" + words[0];
  if (access(words[0].c_str(), X_OK) != 0) return absl::NotFoundError(words[0] + " is not built");
  std::unique_ptr<Process> process(new Process);
  std::vector<std::string> variables = ChildVariables(environment);
  const std::vector<char*> argv = Pointers(words);
  const std::vector<char*> envp = Pointers(variables);
  const std::string out = process->files_.Path("out");
  const std::string err = process->files_.Path("err");
  process->pid_ = fork();
  if (process->pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(open(out.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDOUT_FILENO);
    dup2(open(err.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDERR_FILENO);
    execve(argv[0], argv.data(), envp.data());
    _exit(127);
  }
  ABSL_CHECK(process->pid_ > 0) << "fork failed";
  return process;
}

Process::~Process() {
  Signal(SIGKILL);
  Wait();
}

void Process::Signal(int number) {
  if (Running()) kill(pid_, number);
}

bool Process::Running() {
  int status = 0;
  if (!exit_code_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !exit_code_;
}

int Process::Wait() {
  while (!WaitUntil([this] { return !Running(); })) Signal(SIGKILL);
  return *exit_code_;
}

ProgramResult RunProgram(const Arguments& arguments, const Environment& environment) {
  const auto process = Process::Start(arguments, environment);
  if (!process.ok()) return {-1, "", process.status().ToString()};
  return {(*process)->Wait(), (*process)->out(), (*process)->err()};
}

// By hand, so that the server's HTTP library is not its own witness.
HttpReply HttpGet(const std::string& address, const std::string& path) {
  sockaddr_in peer = {};
  peer.sin_family = AF_INET;
  peer.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  peer.sin_port = htons(std::stoi(address.substr(address.rfind(':') + 1)));
  const int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const timeval timeout = absl::ToTimeval(kPatience);
  setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  const std::string request = absl::StrCat("GET ", path, " HTTP/1.0\r\n\r\n");
  std::string reply;
  if (connect(connection, reinterpret_cast<sockaddr*>(&peer), sizeof peer) == 0 &&
      send(connection, request.data(), request.size(), MSG_NOSIGNAL) > 0) {
    std::array<char, 4096> buffer;
    for (ssize_t size; (size = read(connection, buffer.data(), buffer.size())) > 0;) {
      reply.append(buffer.data(), size);
    }
  }
  close(connection);
  const size_t body = reply.find("\r\n\r\n");
  if (body == std::string::npos) return {};
  return {std::stoi(WordAfter(reply, " ")), reply.substr(body + 4)};
}

double MetricValue(std::string_view exposition, std::string_view series) {
  double sum = NAN;
  for (const std::string_view line : absl::StrSplit(exposition, '\n')) {
    double value = 0;
    if (line.starts_with(series) && line.find_first_of(" {", series.size()) == series.size() &&
        absl::SimpleAtod(line.substr(line.rfind(' ')), &value)) {
      sum = std::isnan(sum) ? value : sum + value;
    }
  }
  return sum;
}

absl::StatusOr<ServiceProcess> ServiceProcess::Start(Arguments arguments,
                                                     const Environment& environment) {
  for (const char* option : {"--listen", "--metrics"}) {
    if (std::ranges::find(arguments, option) == arguments.end()) {
      arguments.insert(arguments.end(), {option, "127.0.0.1:0"});
    }
  }
  ServiceProcess service;
  SP_ASSIGN_OR_RETURN(service.process_, Process::Start(arguments, environment));
  Process& process = service.process();
  const auto ready = [&] {
    const std::string line = process.out();
    if (!line.ends_with('\n')) return false;
    service.address_ = WordAfter(line, "=");
    service.metrics_address_ = WordAfter(line, "metrics=");
    return service.Get("/readyz").code == 200;
  };
  if (WaitUntil([&] { return !process.Running() || ready(); }) && process.Running()) return service;
  return absl::UnavailableError(absl::StrCat(arguments[0], " did not get ready: ", process.err()));
}

}  // namespace spherepow::testing
