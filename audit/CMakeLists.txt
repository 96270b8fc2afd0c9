spherepow_library(audit GLUE
  SOURCES
    auditor.cc card_finding.cc card_warnings.cc extract.cc finding.cc history.cc inventory.cc
    metrics.cc next_step.cc printing.cc progress.cc publish.cc reasons.cc record.cc replay.cc
    standing.cc summary.cc wording.cc
    burn_in/finding.cc burn_in/keeping.cc burn_in/record.cc burn_in/replay.cc burn_in/run.cc
    burn_in/summary.cc
    claim/card_list.cc claim/card_name.cc claim/cards.cc claim/claim.cc claim/first_claims.cc
    claim/matching.cc
    memory/evidence.cc memory/finding.cc memory/session.cc memory/window.cc
    report/cards.cc report/history.cc report/page.cc report/report.cc
  DEPS spherepow_fleet spherepow_memory spherepow_rpc_server)
