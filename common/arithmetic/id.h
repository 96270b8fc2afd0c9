// An arithmetic id is a name that says how distances were computed. Rounds and proofs carry one.
#pragma once

namespace spherepow {

// This id names the arithmetic of docs/arithmetic.md. The results under an id never change, so an
// arithmetic that gives other bits needs a new id.
inline constexpr char kArithmeticId[] = "int8-v1";

// This id marks proofs from the torch engine, whose bits nobody can reproduce.
inline constexpr char kInexactArithmeticId[] = "inexact";

}  // namespace spherepow
