// The text in which `spherepow verify` states a verdict for people.
#pragma once

#include <string>

#include "common/protocol/verdict.h"

namespace spherepow::cli {

// VerdictToText returns several lines. The first begins with "honest" or "fraud".
std::string VerdictToText(const VerifyRequest& request, const Verdict& verdict);

}  // namespace spherepow::cli
