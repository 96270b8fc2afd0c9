// The interface that each command of `spherepow` implements, and the Output class that commands
// print with.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "common/files/json_writer.h"
#include "common/options/command_line.h"
#include "common/options/exit_status.h"

namespace spherepow::cli {

// Output prints a command's results on standard output. Anything else goes to standard error.
class Output {
 public:
  explicit Output(bool json) : json_(json) {}

  bool json() const { return json_; }

  // Text is wrapped to this width: the terminal's columns, or kAnyWidth for a pipe or a file.
  size_t width() const;

  // This Print prints one result and a line break. With --json it prints `json`. Otherwise it
  // prints `text`, or nothing at all if `text` is empty.
  void Print(const JsonObject& json, const std::string& text) const;

  // This Print prints a line for people, and nothing under --json.
  void Print(const std::string& text) const;

  // PrintWhole is like Print(text), but never wraps. Use it for a line that people will copy.
  void PrintWhole(const std::string& text) const;

 private:
  bool json_;
};

class Command {
 public:
  struct Help {
    const char* name;
    const char* summary;
    const char* example;
  };

  virtual ~Command() = default;

  virtual Help help() const = 0;

  // AddOptions declares the command's options, apart from --json and --help, which every command
  // has.
  virtual void AddOptions(Options options) = 0;

  // Run does the command's work. If Run returns an error, the caller prints that error and exits
  // with the status that ExitStatusOf gives.
  virtual absl::StatusOr<ExitStatus> Run(const Output& output) = 0;
};

// AddRoundOption declares the required option --round.
void AddRoundOption(Options options, std::string* path);

}  // namespace spherepow::cli
