#include "cli/audit_replay.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "audit/burn_in/replay.h"
#include "audit/burn_in/summary.h"
#include "audit/extract.h"
#include "audit/printing.h"
#include "audit/publish.h"
#include "audit/replay.h"
#include "cli/audit_output.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"

namespace spherepow::cli {
namespace {

using audit::Audit;
using audit::BurnIn;

absl::Status CheckForm(const Audit& record, const fleet::PublicKey& signer) {
  return CheckAudit(record, signer);
}

absl::Status CheckForm(const BurnIn& record, const fleet::PublicKey& signer) {
  return CheckBurnIn(record, signer);
}

std::vector<const Audit*> WindowsWithProofs(const Audit& record) { return {&record}; }

std::vector<const Audit*> WindowsWithProofs(const BurnIn& record) {
  std::vector<const Audit*> windows;
  for (const audit::BurnInHost& host : record.hosts) {
    for (const audit::KeptWindow& kept : host.kept) windows.push_back(&kept.audit);
  }
  return windows;
}

absl::Status RecomputeSamples(const AuditOptions& options, std::span<const Audit* const> windows) {
  const DrivingOptions& driving = options.driving;
  SP_ASSIGN_OR_RETURN(const ChosenVerifier verifier, options.OpenVerifier(false));
  const fleet::WindowPlan& plan = options.plan.window;
  const int64_t sample = driving.declared->Given("--sample") ? plan.sample_size : kMaxProofs;
  for (const Audit* window : windows) {
    SP_RETURN_IF_ERROR(ReplayVerdicts(window->evidence.terms, window->window(), verifier.panel,
                                      plan.timing.verify_timeout, sample));
    SP_RETURN_IF_ERROR(CheckWalks(*window, {.threads = driving.engine.choice.threads}, sample));
  }
  return absl::OkStatus();
}

// Replaces the record by the extract of the host with that name.
template <typename Record>
absl::Status CutDownTo(const std::string& name, Record& record) {
  const auto host =
      std::ranges::find_if(record.hosts, [&](const auto& each) { return each.name == name; });
  if (host == record.hosts.end()) {
    std::string names;
    for (const auto& each : record.hosts | std::views::take(8))
      absl::StrAppend(&names, " ", Quoted(each.name));
    return absl::InvalidArgumentError(absl::StrCat("--extract is ", Quoted(name),
                                                   ", but the record's hosts are", names,
                                                   record.hosts.size() > 8 ? " and others" : ""));
  }
  if (record.cut_from > 0) return absl::OkStatus();
  SP_RETURN_IF_ERROR(
      Require(!record.extracts.empty(),
              "a record of format 1 has no signatures for single hosts, so none can be cut out"));
  record = Extract(record, host - record.hosts.begin());
  return absl::OkStatus();
}

template <typename Record>
absl::StatusOr<ExitStatus> ReplayRecord(const AuditOptions& options, const fleet::PublicKey& signer,
                                        Record& record, const Output& output) {
  absl::Status status = CheckForm(record, signer);
  std::optional<fleet::RecordFile> extract;
  if (status.ok() && options.extract) {
    SP_RETURN_IF_ERROR(CutDownTo(*options.extract, record));
    const std::string& given = options.driving.record_path;
    SP_ASSIGN_OR_RETURN(extract, fleet::RecordFile::Create(
                                     given.empty() ? fleet::WithTime("extract.json") : given));
    status = CheckForm(record, signer);
  }
  const std::vector<const Audit*> windows = WindowsWithProofs(record);
  if (status.ok()) status = RecomputeSamples(options, windows);
  if (!status.ok()) return EndReplay(output, status, nullptr);

  const audit::Summary summary = Summarise(record);
  WarnIfWeak(summary.terms.shape, Profile::kSealed);
  if (extract) SP_RETURN_IF_ERROR(extract->Save(RecordText(record)));
  const std::string& path = extract ? extract->path() : options.driving.replay_path;
  SP_RETURN_IF_ERROR(WriteReport(summary, options.report_path, path));
  PrintResults(output, summary, path);
  if (summary.burn_in_seconds) {
    output.Print(
        "only the kept windows were checked: the figures of the others are the signer's word");
  }
  if (extract) {
    output.Print("the host's evidence is " + Quoted(path));
    output.PrintWhole("to check it: " + Printable(ReplayCommand(summary, path)));
  }
  return EndReplay(output, status, nullptr);
}

}  // namespace

absl::StatusOr<ExitStatus> ReplayAudit(const AuditOptions& options, const Output& output) {
  std::vector<const char*> refused = {"--claim",   "--tolerance",    "--shape",
                                      "--round",   "--every",        "--for",
                                      "--metrics", "--load-timeout", "--no-memory"};
  if (!options.extract) refused.push_back("--record");
  SP_ASSIGN_OR_RETURN(const fleet::PublicKey signer, options.driving.SignerToReplay(refused));
  SP_ASSIGN_OR_RETURN(auto record, audit::ReadRecord(options.driving.replay_path));
  return std::visit([&](auto& read) { return ReplayRecord(options, signer, read, output); },
                    record);
}

}  // namespace spherepow::cli
