#include "common/service/logging.h"

#include <cstdio>
#include <nlohmann/json.hpp>

#include "absl/base/no_destructor.h"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"

namespace spherepow {
namespace {

// Whatever a library logs, an event stays one line and carries no escape code.
std::string OneLine(std::string_view message) {
  std::string line;
  for (const char& c : message) {
    line += absl::ascii_isprint(c) ? std::string(1, c) : absl::CHexEscape({&c, 1});
  }
  return line;
}

class StderrSink final : public absl::LogSink {
 public:
  explicit StderrSink(bool json) : json_(json) {}

  void Send(const absl::LogEntry& entry) override {
    const std::string time =
        absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", entry.timestamp(), absl::UTCTimeZone());
    const std::string level = absl::AsciiStrToLower(absl::LogSeverityName(entry.log_severity()));
    std::string line;
    if (json_) {
      const nlohmann::json event = {
          {"time", time},
          {"level", level},
          {"source", absl::StrCat(entry.source_basename(), ":", entry.source_line())},
          {"message", std::string(entry.text_message())}};
      line = event.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
    } else {
      line = absl::StrCat(time, " ", level, " ", OneLine(entry.text_message()));
    }
    line += '\n';
    std::fputs(line.c_str(), stderr);
  }

 private:
  const bool json_;
};

}  // namespace

absl::Status StartLogging(const LogOptions& options) {
  if (options.format != "text" && options.format != "json") {
    return absl::InvalidArgumentError(
        absl::StrCat("log-format is ", Quoted(options.format), "; it must be text or json"));
  }
  auto level = absl::LogSeverityAtLeast::kInfo;
  if (options.level == "warning") {
    level = absl::LogSeverityAtLeast::kWarning;
  } else if (options.level == "error") {
    level = absl::LogSeverityAtLeast::kError;
  } else if (options.level != "info") {
    return absl::InvalidArgumentError(absl::StrCat("log-level is ", Quoted(options.level),
                                                   "; it must be info, warning or error"));
  }
  static absl::NoDestructor<StderrSink> sink(options.format == "json");
  absl::InitializeLog();
  absl::SetMinLogLevel(level);
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kInfinity);
  absl::AddLogSink(sink.get());
  return absl::OkStatus();
}

}  // namespace spherepow
