// These macros return from the calling function when an absl::Status or absl::StatusOr has an
// error.
#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define SP_RETURN_IF_ERROR(expression)                                            \
  do {                                                                            \
    if (absl::Status sp_status = (expression); !sp_status.ok()) return sp_status; \
  } while (false)

#define SP_JOIN_EXPANDED(a, b) a##b
#define SP_JOIN(a, b) SP_JOIN_EXPANDED(a, b)

// SP_ASSIGN_OR_RETURN assigns the value of a StatusOr to `target`, or returns its error:
// `SP_ASSIGN_OR_RETURN(const int n, Parse(text));`
// The macro expands to several statements, so it needs braces when it is the body of an `if`.
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define SP_ASSIGN_OR_RETURN(target, ...)                                                  \
  auto SP_JOIN(sp_result_, __LINE__) = (__VA_ARGS__);                                     \
  if (!SP_JOIN(sp_result_, __LINE__).ok()) return SP_JOIN(sp_result_, __LINE__).status(); \
  target = *std::move(SP_JOIN(sp_result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
