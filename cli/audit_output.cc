#include "cli/audit_output.h"

#include "audit/printing.h"
#include "audit/publish.h"
#include "common/base/columns.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"

namespace spherepow::cli {
namespace {

ExitStatus ExitStatusFor(const audit::Summary& summary) {
  ExitStatus status = summary.interrupted ? kExitCouldNotFinish : kExitSuccess;
  for (const audit::HostSummary& shown : summary.hosts) {
    const audit::Result result = shown.host.finding.result;
    if (IsFailure(result)) return kExitFraud;
    if (result != audit::Result::kPass) status = kExitCouldNotFinish;
  }
  return status;
}

}  // namespace

void PrintResults(const Output& output, const audit::Summary& summary,
                  const std::string& record_path) {
  for (JsonObject& host : HostsToJson(summary)) output.Print(host.Add("record", record_path), "");
  output.Print(ResultTable(summary, output.width()) + "\n");
}

absl::StatusOr<ExitStatus> PublishResults(const Output& output, const audit::Summary& summary,
                                          const std::function<std::string()>& record_text,
                                          fleet::RecordFile& record,
                                          const std::string& report_path) {
  const std::string planned_path = record.path();
  absl::Status reported;
  const auto save = [&] {
    absl::Status status = record.Save(record_text());
    reported = WriteReport(summary, report_path, record.path());
    return status;
  };
  SP_RETURN_IF_ERROR(fleet::SaveAndPrint(save, [&](bool is_saved) {
    if (summary.standing) output.Print("\n" + summary.time);
    PrintResults(output, summary, is_saved ? record.path() : planned_path);
  }));
  output.PrintWhole("to check it: " + Printable(ReplayCommand(summary, record.path())));
  if (const std::string command = ExtractCommand(summary, record.path()); !command.empty())
    output.PrintWhole("to cut out one host's evidence: " + Legible(command));
  SP_RETURN_IF_ERROR(reported);
  if (!report_path.empty()) output.Print("the report is " + Quoted(report_path));
  return ExitStatusFor(summary);
}

}  // namespace spherepow::cli
