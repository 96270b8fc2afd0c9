#include "common/options/exit_status.h"

#include <cstdio>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace spherepow {

ExitStatus ExitStatusOf(const absl::Status& status) {
  if (status.ok()) return kExitSuccess;
  return absl::IsInvalidArgument(status) ? kExitBadInput : kExitCouldNotFinish;
}

ExitStatus ReportAndExitStatus(const char* program, const absl::Status& status) {
  if (status.ok()) return kExitSuccess;
  // Our own messages are plain already; those of a library or a server may not be.
  std::string message;
  for (const char c : status.message()) {
    message += absl::ascii_isprint(c) ? std::string(1, c)
                                      : absl::StrFormat("\\x%02x", static_cast<unsigned char>(c));
  }
  absl::FPrintF(stderr, "%s: %s\n", program, message);
  return ExitStatusOf(status);
}

}  // namespace spherepow
