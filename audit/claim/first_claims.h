// Version 1 of the table of cards and of the grammar of claims, by which audit records of format 1
// were written. In that version every claim means only a total rate. It must never change.
#pragma once

#include <optional>
#include <string_view>

#include "audit/claim/claim.h"

namespace spherepow::audit {

// The claim has no cards. Empty if version 1 refused the text.
std::optional<Claim> ReadFirstClaim(std::string_view text);

}  // namespace spherepow::audit
