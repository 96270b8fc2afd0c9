#include "cli/audit_burn_in.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "audit/burn_in/summary.h"
#include "audit/printing.h"
#include "audit/progress.h"
#include "audit/publish.h"
#include "audit/reasons.h"
#include "audit/wording.h"
#include "cli/audit_output.h"
#include "cli/progress.h"
#include "common/base/columns.h"
#include "common/base/mutex.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "common/files/text_file.h"

namespace spherepow::cli {
namespace {

// Standard error, which the measuring thread and the judging thread share.
class BurnInConsole {
 public:
  void Begin(int64_t window, absl::Duration time_left) {
    const MutexLock lock(mutex_);
    heading_ = absl::StrCat("window ", window, ", ",
                            audit::FormatSeconds(absl::ToDoubleSeconds(time_left)),
                            " of the burn-in left: ");
  }

  void Show(const std::string& text) {
    const MutexLock lock(mutex_);
    progress_.Show(heading_ + text);
  }

  // Prints a line that stays.
  void Say(const std::string& line) {
    const MutexLock lock(mutex_);
    progress_.Clear();
    absl::FPrintF(stderr, "%s\n", line);
  }

 private:
  Mutex mutex_;
  Progress progress_ ABSL_GUARDED_BY(mutex_);
  std::string heading_ ABSL_GUARDED_BY(mutex_);
};

// Tells of each host whose result differs from that of its window before, or from `pass` at first.
void SayChanges(const audit::Audit& window, const audit::BurnIn& so_far, BurnInConsole& console) {
  for (size_t i = 0; i < so_far.hosts.size(); ++i) {
    const auto& windows = so_far.hosts[i].history.windows;
    const audit::Result now = windows.back().finding.result;
    if (now == (windows.size() > 1 ? windows.end()[-2].finding.result : audit::Result::kPass))
      continue;
    console.Say(absl::StrCat("window ", windows.size(), ", ", Legible(so_far.hosts[i].name), ": ",
                             ResultName(now), ". ", ReasonFor(window, i)));
  }
}

absl::StatusOr<audit::BurnIn> RunAndShow(audit::BurnInPlan plan, const fleet::Fleet& fleet,
                                         const fleet::SigningKey& key, fleet::RecordFile& record,
                                         const std::string& report_path) {
  BurnInConsole console;
  const audit::AuditPlan each = plan.audit;
  plan.began = std::bind_front(&BurnInConsole::Begin, &console);
  plan.audit.window.timing.progress = [&](const fleet::Activity& activity) {
    console.Show(DescribeActivity(activity, each, std::nullopt));
  };
  plan.audit.memory.progress = std::bind_front(&BurnInConsole::Show, &console);
  plan.judged = [&](const audit::Audit& window, const audit::BurnIn& so_far) {
    SayChanges(window, so_far, console);
  };
  bool first = true;
  plan.checkpoint = [&](const audit::BurnIn& so_far) {
    const audit::Summary summary = Summarise(so_far);
    absl::Status status = record.Checkpoint(RecordText(so_far));
    if (status.ok() && !IsPipeOrDevice(record.path()) && std::exchange(first, false))
      console.Say("to check the results so far: " +
                  Printable(ReplayCommand(summary, record.path())));
    if (!IsPipeOrDevice(report_path))
      status.Update(WriteReport(summary, report_path, record.path()));
    if (!status.ok())
      console.Say(absl::StrCat("warning: ", status.message(), "; the burn-in goes on"));
  };
  return RunBurnIn(std::move(plan), fleet, key);
}

}  // namespace

absl::StatusOr<ExitStatus> BurnInFleet(audit::BurnInPlan plan, const fleet::Fleet& fleet,
                                       const fleet::SigningKey& key, fleet::RecordFile& record,
                                       const std::string& report_path, const Output& output) {
  SP_ASSIGN_OR_RETURN(const audit::BurnIn burn_in,
                      RunAndShow(std::move(plan), fleet, key, record, report_path));
  return PublishResults(
      output, Summarise(burn_in), [&] { return RecordText(burn_in); }, record, report_path);
}

}  // namespace spherepow::cli
