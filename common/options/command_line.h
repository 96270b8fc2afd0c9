// A program's options come from its flags, its environment variables and a config file. The CLI11
// library parses them. CLI11's header is slow to compile, so only command_line.cc includes it.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace spherepow {

// An Option refers to one declared option. It is valid for as long as its CommandLine lives.
class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}

  Option Required();
  // Once makes it an error to give the option twice. Without Once, the last value is used.
  Option Once();
  // Value sets the word that stands for the option's value in the help, such as "FILE".
  Option Value(const std::string& name);

 private:
  CLI::Option* option_;
};

// A SecondsRange gives the shortest and the longest time that an option accepts, in seconds.
struct SecondsRange {
  double least = 0;
  double most = std::numeric_limits<double>::infinity();
};
inline constexpr SecondsRange kAboveZero = {std::numeric_limits<double>::min()};

// An Options object declares the options of a program, or of one of its commands. It is valid for
// as long as its CommandLine lives. Each option has a `target`, which is the variable that receives
// its value. The target must outlive the parsing, and its initial value is the option's default.
// The help shows that default unless it is zero or empty.
class Options {
 public:
  explicit Options(CLI::App* app, const char* group = "OPTIONS") : app_(app), group_(group) {}

  // Group returns an Options object whose options the help lists under `heading`. The heading must
  // be a string literal.
  Options Group(const char* heading) const { return Options(app_, heading); }

  // Add declares an option. T is one of these types:
  // - int, int64_t, double or std::string takes one value. Integers are read as decimal.
  // - A std::optional of int64_t, double or std::string stays empty if the option is not given.
  // - bool makes a flag without a value.
  // - A vector of strings takes a repeated option, or values joined by commas.
  template <typename T>
  Option Add(const std::string& name, T* target, const std::string& help);
  // AddBytes declares an option for a size: a number of bytes, or a number with kB, MB, GB, KiB,
  // MiB or GiB.
  Option AddBytes(const std::string& name, int64_t* target, const std::string& help);
  // AddSeconds declares an option for a duration, such as 90s, 15m or 2h. A bare number, such as
  // 0.5, means seconds.
  Option AddSeconds(const std::string& name, absl::Duration* target, const std::string& help,
                    SecondsRange range = {});
  Option AddSeconds(const std::string& name, std::optional<absl::Duration>* target,
                    const std::string& help, SecondsRange range = {});
  // AddTimeWithUnit declares an option for a duration that must be above 0 and have a unit, such as
  // 15m. Use this function where a bare number could be mistaken for minutes or hours.
  Option AddTimeWithUnit(const std::string& name, std::optional<absl::Duration>* target,
                         const std::string& help);

  // Given says whether the user gave this declared option. Call it after the parsing.
  bool Given(const std::string& name) const;

 private:
  CLI::App* app_;
  const char* group_;
};

// An EngineLister returns the names of the program's compute engines, which --version prints. The
// function is unset in a program that has no engines.
using EngineLister = std::function<std::string()>;

class CommandLine {
 public:
  // Every command line has --version and --help. The help ends with `example`.
  CommandLine(const std::string& program, const std::string& summary, const std::string& example,
              const EngineLister& engines = {});
  ~CommandLine();

  Options options() { return Options(app_.get()); }

  // AddCommand declares a command, such as `prove`. The user must then name exactly one command.
  Options AddCommand(const std::string& name, const std::string& summary,
                     const std::string& example);

  // ReadEnvironmentAndConfig gives a service two more sources of options. If the flags lack
  // --data-dir, for example, its value comes from SPHEREPOW_DATA_DIR. If that variable is unset
  // too, the value comes from the key data-dir or data_dir of the JSON file that --config names.
  void ReadEnvironmentAndConfig();

  // Parse fills the targets. It usually returns std::nullopt, and the program should then go on. If
  // Parse has printed the help, the version or an error, it returns the status with which the
  // program should exit.
  std::optional<int> Parse(int argc, const char* const* argv);

  // `warnings` has one message for each key of the config file that Parse ignored.
  const std::vector<std::string>& warnings() const { return warnings_; }

  // `command` returns the command that the user named, or an empty string if there is none.
  std::string command() const;

 private:
  std::unique_ptr<CLI::App> app_;
  std::vector<std::string> warnings_;
};

}  // namespace spherepow
