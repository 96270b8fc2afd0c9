#include "audit/burn_in/replay.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "audit/burn_in/finding.h"
#include "audit/extract.h"
#include "audit/replay.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "fleet/replay.h"

namespace spherepow::audit {
namespace {

absl::Status CheckFigures(const History& history, const WindowFigures& window) {
  constexpr int64_t kMost = int64_t{1} << 40;  // No sum of such counts can overflow.
  std::set<int64_t> devices;
  const auto is_sound = [&](const CardFigures& figures) {
    return figures.device >= 0 && figures.device < std::ssize(history.devices) &&
           devices.insert(figures.device).second && figures.card.proofs >= 0 &&
           figures.card.proofs <= window.proofs;
  };
  return fleet::CheckAll({
      {fleet::IsRecordedTime(window.time), "time is not a time"},
      {window.proofs >= 0 && window.proofs <= kMost, "a count is out of range"},
      {std::ranges::all_of(window.cards, is_sound), "a card is not one of the host's"},
  });
}

// The wording of a reason may change between versions, so reasons are not compared.
bool HasFiguresOf(const Audit& audit, const WindowFigures& stored) {
  History again;
  AddWindow(audit, 0, again);
  WindowFigures& window = again.windows[0];
  window.reason = stored.reason;
  for (size_t c = 0; c < std::min(window.cards.size(), stored.cards.size()); ++c) {
    window.cards[c].device = stored.cards[c].device;
    window.cards[c].reason = stored.cards[c].reason;
  }
  return FiguresText(window) == FiguresText(stored);
}

absl::Status CheckKept(const BurnInHost& host, const KeptWindow& kept,
                       const fleet::PublicKey& signer) {
  const Audit& audit = kept.audit;
  const Audit& first = host.kept.front().audit;
  SP_RETURN_IF_ERROR(CheckAudit(audit, signer));
  SP_RETURN_IF_ERROR(fleet::CheckAll({
      {kept.window >= 0 && kept.window < std::ssize(host.history.windows), "it has no figures"},
      {audit.cut_from > 0 && audit.hosts[0].name == host.name, "it is another host's"},
      {audit.burn_in_windows >= std::ssize(host.history.windows),
       "it allows for fewer windows than the burn-in has"},
  }));
  return fleet::CheckAll({
      {audit.hosts[0].claim == first.hosts[0].claim && audit.tolerance == first.tolerance,
       "its claim or its tolerance is not that of the other windows"},
      {HasFiguresOf(audit, host.history.windows[kept.window]),
       "its figures do not follow from its proofs"},
  });
}

absl::Status CheckWindowsOf(const BurnInHost& host, const fleet::PublicKey& signer) {
  const History& history = host.history;
  SP_RETURN_IF_ERROR(fleet::CheckAll({{!host.kept.empty(), "it keeps the proofs of no window"}}));
  for (size_t w = 0; w < history.windows.size(); ++w) {
    SP_RETURN_IF_ERROR(
        fleet::At(absl::StrCat("window ", w + 1), CheckFigures(history, history.windows[w])));
  }
  for (size_t k = 0; k < host.kept.size(); ++k) {
    SP_RETURN_IF_ERROR(
        fleet::At(absl::StrCat("kept window ", k + 1), CheckKept(host, host.kept[k], signer)));
  }
  const auto shows_result = [&](const KeptWindow& kept) {
    return kept.audit.hosts[0].finding.result == host.result;
  };
  return fleet::CheckAll({
      {TallyOfHost(history, host.kept.front().audit.hosts[0].claim).result == host.result,
       "its result does not follow from its windows"},
      {!IsFailure(host.result) || std::ranges::any_of(host.kept, shows_result),
       "it fails, but keeps the proofs of no window with that result"},
  });
}

}  // namespace

absl::Status CheckBurnIn(const BurnIn& burn_in, const fleet::PublicKey& signer) {
  SP_RETURN_IF_ERROR(
      fleet::CheckSignature(signer, burn_in.signer, SignedText(burn_in), burn_in.signature));
  SP_RETURN_IF_ERROR(fleet::CheckAll({
      {!burn_in.hosts.empty(), "it has no hosts"},
      {burn_in.asked_seconds > 0 &&
           burn_in.seconds >= (burn_in.finished ? burn_in.asked_seconds : 0),
       "seconds does not fit asked_seconds"},
      {ExtractsFit(burn_in), "its extracts do not fit its hosts"},
  }));
  std::set<std::string_view> names;
  for (const BurnInHost& host : burn_in.hosts) {
    SP_RETURN_IF_ERROR(fleet::At("host " + Quoted(host.name),
                                 names.insert(host.name).second
                                     ? CheckWindowsOf(host, signer)
                                     : absl::DataLossError("its name is there twice")));
  }
  return absl::OkStatus();
}

}  // namespace spherepow::audit
