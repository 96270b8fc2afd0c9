// The names under which rounds and proofs state how their distances were computed.
#pragma once

namespace spherepow {

// The arithmetic of docs/arithmetic.md. An id's bits never change: new bits need a new id.
inline constexpr char kArithmeticId[] = "int8-v1";

// Marks proofs from the torch engine, whose bits nobody can reproduce.
inline constexpr char kInexactArithmeticId[] = "inexact";

}  // namespace spherepow
