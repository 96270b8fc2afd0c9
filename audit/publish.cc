#include "audit/publish.h"

#include <fstream>

#include "absl/strings/str_cat.h"
#include "audit/report/report.h"
#include "common/base/text.h"
#include "common/files/text_file.h"
#include "fleet/signed_file.h"

namespace spherepow::audit {

absl::Status CheckReportPath(const std::filesystem::path& path, const std::string& record_path) {
  std::error_code error;
  const auto resolved = [&](const std::filesystem::path& name) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(name, error), error);
  };
  if (!record_path.empty() && resolved(path) == resolved(record_path)) {
    return absl::InvalidArgumentError("--report names the same file as the record");
  }
  if (std::filesystem::is_regular_file(path, error) && path.extension() != ".html") {
    if (const int first = std::ifstream(path).peek(); first != '<' && first != EOF) {
      return absl::InvalidArgumentError(absl::StrCat("--report is ", Quoted(path.string()),
                                                     ", which holds something other than a page"));
    }
  }
  return CheckWritable(path);
}

absl::StatusOr<fleet::RecordFile> OpenRecord(const std::string& path, const AuditPlan& plan,
                                             int64_t windows) {
  SP_ASSIGN_OR_RETURN(fleet::RecordFile file, fleet::RecordFile::Create(path));
  // The room is for the claimed cards. A record of more cards takes more when it is saved.
  int64_t room = 0;
  const fleet::Terms forward = TermsOf(plan.window, {});
  const MemoryTerms terms(forward, MemorySeconds(forward, absl::ZeroDuration()));
  for (const Host& host : plan.hosts) {
    room += fleet::RoomForEntry(std::min(MostProofs(plan, host.claim, 0), kMaxProofs));
    if (host.claim.names_memory())
      room += host.claim.card_count() * terms.links * kBytesOfStoredLink;
  }
  SP_RETURN_IF_ERROR(file.Reserve(windows * room));
  return file;
}

absl::StatusOr<std::variant<Audit, BurnIn>> ReadRecord(const std::string& path) {
  const auto parse = [](std::string bytes) -> absl::StatusOr<std::variant<Audit, BurnIn>> {
    SP_ASSIGN_OR_RETURN(const Json json, Json::Parse(std::move(bytes)));
    if (IsBurnIn(json)) return BurnInFromJson(json);
    return AuditFromJson(json);
  };
  return ParseFile("record", path, fleet::kMaxRecordBytes, +parse);
}

absl::Status WriteReport(const Summary& summary, const std::string& path,
                         const std::filesystem::path& record_path) {
  if (path.empty()) return absl::OkStatus();
  return WriteFileAtomically(path, HtmlReport(summary, record_path.filename()));
}

}  // namespace spherepow::audit
