// Version 1 of the table of cards and of the grammar of claims. Audit records of format 1 depend on
// that table and grammar, so neither may ever change. In version 1, a claim means only a total
// rate.
#pragma once

#include <optional>
#include <string_view>

#include "audit/claim/claim.h"

namespace spherepow::audit {

// ReadFirstClaim returns a claim that has a total rate and no cards. It returns nullopt if version
// 1 refuses the text.
std::optional<Claim> ReadFirstClaim(std::string_view text);

}  // namespace spherepow::audit
