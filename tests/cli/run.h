// These helpers run the `spherepow` program and read its output.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "common/files/json.h"
#include "tests/support/process.h"

namespace spherepow::testing {

inline ProgramResult Spherepow(Arguments arguments, const Arguments& more = {}) {
  arguments.insert(arguments.begin(), "spherepow");
  arguments.insert(arguments.end(), more.begin(), more.end());
  return RunProgram(arguments);
}

inline std::vector<Json> JsonLines(const ProgramResult& result) {
  std::vector<Json> lines;
  for (const auto line : absl::StrSplit(result.out, '\n', absl::SkipEmpty())) {
    lines.push_back(Json::Parse(std::string(line)).value());
  }
  return lines;
}

// Refuses matches a run that exited with `exit_code`, printed nothing on standard output, and
// printed `text` on standard error.
MATCHER_P2(Refuses, exit_code, text, "") {
  *result_listener << "which exited " << arg.exit_code << " with " << arg.out << arg.err;
  return arg.exit_code == exit_code && arg.out.empty() && arg.err.find(text) != std::string::npos;
}

}  // namespace spherepow::testing
